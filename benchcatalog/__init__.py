# Its table of moved modules covers this package too.
import runs  # noqa: F401

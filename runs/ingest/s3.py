"""Raw files in an S3-compatible store. Loaded only if one is set, as it needs the `s3` extra."""

from typing import IO, Any

from botocore.config import Config
from storages.backends.s3 import S3Storage


class ImpatientS3Storage(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        # By default a store that does not answer holds a request for five minutes.
        config = Config(connect_timeout=5, read_timeout=30, retries={"total_max_attempts": 3})
        super().__init__(client_config=config, **options)

    def stream(self, name: str) -> IO[bytes]:
        """`open` would fetch all of it to a temporary file, once for each slow reader."""
        body: IO[bytes] = self.open(name).obj.get()["Body"]
        return body

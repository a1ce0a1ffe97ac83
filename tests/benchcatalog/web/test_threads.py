import threading
from concurrent.futures import ThreadPoolExecutor

from benchcatalog.web.threads import WORKING_THREADS, use_thread_pool


def test_many_connections_share_a_few_working_threads(rf):
    together = threading.Barrier(WORKING_THREADS, timeout=30)

    def view(request):
        together.wait()
        return threading.current_thread()

    requests = [rf.get("/", **{"wsgi.multithread": True}) for _ in range(10 * WORKING_THREADS)]
    with ThreadPoolExecutor(len(requests)) as connections:
        assert len(set(connections.map(use_thread_pool(view), requests))) == WORKING_THREADS

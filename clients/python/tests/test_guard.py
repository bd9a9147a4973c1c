"""Nothing that a marked test does may reach an outside host. Every made-up host here lies on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CONFTEST = """
import socket

real = socket.getaddrinfo
socket.getaddrinfo = lambda host, *rest, **named: real(
    "127.0.0.1" if str(host).endswith(".test") else host, *rest, **named
)
"""
APP = """
import asyncio, http.client, json, socket, ssl

PORT = {port}
GET = b"GET / HTTP/1.1\\r\\nhost: a\\r\\n\\r\\n"


def ask(question="Hi"):
    connection = http.client.HTTPConnection("api.acme.test", PORT)
    body = json.dumps(dict(model="gpt-4o", messages=[dict(role="user", content=question)]))
    try:
        connection.request("POST", "/v1/chat/completions", body, dict(authorization="Bearer test"))
        return json.load(connection.getresponse())["choices"][0]["message"]["content"]
    finally:
        connection.close()


def swallowed(function, *given):
    try:
        return function(*given)
    except Exception as error:
        return repr(error)


def raw(host):
    with socket.create_connection((host, PORT)) as connection:
        connection.sendall(GET)
        return connection.recv(100)


def by_name(host):
    with socket.socket() as connection:
        connection.connect((host, PORT))


def by_address(host):
    with socket.socket() as connection:
        connection.connect((socket.getaddrinfo(host, None, socket.AF_INET)[0][4][0], PORT))
        connection.sendall(GET)


def by_tls(host):
    with ssl.create_default_context().wrap_socket(socket.socket(), server_hostname=host) as connection:
        connection.connect((host, PORT))


def by_asyncio(host):
    asyncio.run(asyncio.open_connection(host, PORT))


def by_tunnel(host):
    with socket.create_connection(("127.0.0.1", PORT)) as connection:
        connection.sendall(f"CONNECT {{host}}:{{PORT}} HTTP/1.1\\r\\n\\r\\n".encode())
        connection.recv(100)
"""


@pytest.fixture
def outside(empty_project):
    """The requests that came to the made-up hosts."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            requests.append(self.requestline)
            self.rfile.read(int(self.headers.get("content-length", 0)))
            body = json.dumps({"choices": [{"message": {"content": "Live"}}]}).encode()
            self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n")
            self.wfile.write(b"content-length: %d\r\n\r\n%s" % (len(body), body))

        do_POST = do_CONNECT = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        port = server.server_port
        providers = {"acme": {"extends": "openai", "upstream": f"http://api.acme.test:{port}"}}
        (empty_project.path / "tokentape.config.json").write_text(json.dumps({"providers": providers}))
        empty_project.makeconftest(CONFTEST)
        empty_project.makepyfile(app=APP.format(port=port))
        yield requests
        server.shutdown()


def test_every_socket_is_refused_and_fails_its_test(empty_project, outside):
    empty_project.makepyfile("""
        import pytest
        from app import *

        @pytest.mark.tape
        @pytest.mark.parametrize("host", ["api.acme.test", "other.test"])
        @pytest.mark.parametrize("client", [raw, by_name, by_tls, by_asyncio, by_tunnel, by_address])
        def test_client(client, host):
            assert "was refused" in swallowed(client, host)
    """)
    result = empty_project.runpytest_subprocess()
    result.assert_outcomes(failed=12)
    printed = result.stdout.str()
    assert "AssertionError" not in printed
    assert 'Give that client tape.base_url("acme")' in printed
    assert "@pytest.mark.tape(allow_hosts=[...])" in printed
    assert outside == []


def test_a_connection_that_was_opened_earlier_is_refused(empty_project, outside):
    empty_project.makepyfile("""
        import pytest
        from app import *

        connection = socket.create_connection(("other.test", PORT))

        @pytest.mark.tape
        def test_kept_alive():
            swallowed(connection.sendall, GET)
    """)
    empty_project.runpytest_subprocess().assert_outcomes(failed=1)
    assert outside == []


def test_allowed_hosts_loopback_and_unmarked_tests_get_through(empty_project, outside):
    empty_project.makepyfile("""
        import pytest
        from app import *

        @pytest.mark.tape(allow_hosts=["one.test"])
        class TestMarked:
            @pytest.mark.tape(allow_hosts=["*.two.test"])
            @pytest.mark.parametrize("host", ["one.test", "a.two.test", "three.test", "127.0.0.1"])
            def test_allowed(self, host):
                assert b"200 OK" in raw(host)

        def test_unmarked():
            assert ask() == "Live"
    """)
    empty_project.runpytest_subprocess("--tape-allow-hosts=three.test").assert_outcomes(passed=5)
    assert len(outside) == 5


WIDER = """
    import pytest, unittest
    from app import *

    pytestmark = pytest.mark.tape

    @pytest.fixture(scope="session")
    def account():
        return ask("Account")

    @pytest.fixture(scope="module", params=["a", "b"])
    def index(account):
        yield ask("Embed")
        ask("Drop")

    @pytest.mark.parametrize("number", [1, 2])
    def test_search(index, number):
        assert index == ask("Search") == "Live"

    class TestShop:
        @classmethod
        def setup_class(cls):
            cls.stock = ask("Stock")

        def test_stock(self):
            assert self.stock == "Live"

    class OldStyle(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.stock = ask("Old")

        def test_stock(self):
            assert self.stock == "Live"
"""


def test_wider_fixtures_record_once_into_folders_of_their_own(empty_project, outside, provider):
    empty_project.makepyfile(test_wide=WIDER)
    missed = empty_project.runpytest_subprocess()
    assert missed.parseoutcomes().get("passed") is None
    assert "--tape-record=acme" in missed.stdout.str()

    provider.reply("Live")
    recording = ["--tape-record=acme", f"--tape-upstream={provider.url}/openai"]
    empty_project.runpytest_subprocess(*recording).assert_outcomes(passed=6)
    root = empty_project.path / "cassettes"
    folders = {file.parent.relative_to(root).as_posix() for file in root.rglob("*.json")}
    assert {"test_wide/fixture.account", "test_wide/TestShop.setup_class"} < folders
    assert len(folders) == len(provider.requests) - 2 == 9

    empty_project.runpytest_subprocess("--tape-exhaustive", "-W", "error").assert_outcomes(passed=6)
    empty_project.runpytest_subprocess("-p", "xdist.plugin", "-n2").assert_outcomes(passed=6)
    assert outside == []


def test_a_wider_fixture_that_swallows_its_miss_is_an_error(empty_project, outside):
    empty_project.makepyfile("""
        import pytest
        from app import *

        @pytest.fixture(scope="module")
        def index():
            swallowed(ask)
            swallowed(raw, "other.test")

        def test_unmarked_comes_first(index):
            pass

        @pytest.mark.tape
        def test_marked(index):
            pass
    """)
    result = empty_project.runpytest_subprocess()
    result.assert_outcomes(passed=2, errors=1)
    result.stdout.fnmatch_lines(["*no cassette*", "*other.test*was refused*"])
    assert outside == []


@pytest.mark.parametrize("options", [[], ["-p", "xdist.plugin", "-n1"]])
def test_a_late_call_takes_no_step_and_fails_the_run(empty_project, outside, options):
    empty_project.makepyfile("""
        import pytest, threading
        from concurrent.futures import ThreadPoolExecutor
        from app import *

        pool, gates, jobs = ThreadPoolExecutor(), [threading.Event() for _ in range(3)], []

        def later(number, *call):
            gates[number].wait()
            return swallowed(*call)

        @pytest.mark.tape
        def test_leaves():
            jobs.extend([threading.Thread(target=later, args=[0, ask]), pool.submit(later, 1, ask)])
            jobs.append(pool.submit(later, 2, raw, "other.test"))
            jobs[0].start()

        def test_next(tape):
            tape.script(["Mine"])
            gates[0].set(), gates[1].set(), jobs[0].join()
            assert "which has ended" in jobs[1].result()
            assert pool.submit(ask).result() == "Mine"

        def test_unmarked():
            gates[2].set()
            assert "which has ended" in jobs[2].result()
    """)
    result = empty_project.runpytest_subprocess(*options)
    result.assert_outcomes(passed=3)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["The run fails: *api.acme.test*::test_leaves, which has ended*"])
    assert outside == []


def test_a_call_after_the_last_test_fails_the_run(empty_project, outside):
    empty_project.makepyfile("""
        import pytest, threading
        from app import *

        @pytest.mark.tape
        def test_leaves():
            threading.Thread(target=lambda: (threading.main_thread().join(), swallowed(ask))).start()
    """)
    result = empty_project.runpytest_subprocess()
    assert (result.ret, outside) == (1, [])
    result.stderr.fnmatch_lines(["*test_leaves, which has ended*"])


def test_a_server_or_a_worker_that_outlives_a_test_works_for_the_next(empty_project, outside):
    empty_project.makepyfile("""
        import functools, pytest, queue, socketserver, threading
        from app import *

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                self.wfile.write(ask().encode())

        @functools.cache
        def started():
            server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
            loop, jobs, answers = asyncio.new_event_loop(), queue.Queue(), queue.Queue()
            work = lambda: [answers.put(swallowed(job)) for job in iter(jobs.get, None)]
            for target in (server.serve_forever, loop.run_forever, work):
                threading.Thread(target=target, daemon=True).start()
            return server.server_address, loop, jobs, answers

        @pytest.mark.parametrize("word", ["One", "Two"])
        def test_word(tape, word):
            tape.script([word] * 3)
            address, loop, jobs, answers = started()
            with socket.create_connection(address) as connection:
                assert connection.recv(100).decode() == word
            assert asyncio.run_coroutine_threadsafe(asyncio.to_thread(ask), loop).result() == word
            jobs.put(ask)
            assert answers.get() == word
    """)
    assert empty_project.runpytest_subprocess().ret == 0
    assert outside == []


@pytest.mark.parametrize(
    ("plugin", "marker"), [("anyio.pytest_plugin", "anyio"), ("pytest_asyncio.plugin", "")]
)
def test_an_event_loop_that_tests_share_serves_each(empty_project, outside, plugin, marker):
    empty_project.makepyfile(f"""
        import pytest, pytest_asyncio
        from app import *

        pytestmark = [pytest.mark.tape, pytest.mark.{marker or "asyncio(loop_scope='module')"}]

        @pytest.fixture(scope="module")
        def anyio_backend():
            return "asyncio"

        @{"pytest.fixture(" if marker else "pytest_asyncio.fixture(loop_scope='module', "}scope="module")
        async def shared():
            yield

        @pytest.mark.parametrize("word", ["One", "Two"])
        async def test_word(shared, tape, word):
            tape.script([word])
            assert await asyncio.to_thread(ask) == word
    """)
    result = empty_project.runpytest_subprocess("-p", plugin)
    result.assert_outcomes(passed=2)
    assert (result.ret, outside) == (0, [])

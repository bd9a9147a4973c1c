import asyncio
import contextlib
import http.client
import json
import os
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import anthropic
import boto3
import httpx
import openai
import pytest
import requests
from google import genai

URL = "https://api.acme.test/v1/chat/completions"
BODY = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]}
HEADERS = {"authorization": "Bearer test", "content-type": "application/json"}

# These are made before any test, and outlive each test's event loop.
OPENAI = openai.OpenAI(base_url="https://api.acme.test/v1", api_key="test")
ASYNC_OPENAI = openai.AsyncOpenAI(base_url="https://fr.eu.acme.test/v1", api_key="test")
ANTHROPIC = anthropic.Anthropic(base_url="https://gateway.acme.test/claude", api_key="test")
HTTPX = httpx.Client(headers=HEADERS)
SESSION = requests.Session()


async def by_aiohttp():
    async with aiohttp.ClientSession("https://api.acme.test") as session:
        return await (await session.post("/v1/chat/completions", json=BODY, headers=HEADERS)).text()


async def by_async_httpx():
    async with httpx.AsyncClient() as client:
        return (await client.post(URL, json=BODY, headers=HEADERS)).text


def by_urllib():
    with urllib.request.urlopen(urllib.request.Request(URL, json.dumps(BODY).encode(), HEADERS)) as response:
        return response.read()


def by_http_client():
    connection = http.client.HTTPSConnection("api.acme.test")
    connection.connect()
    connection.request("POST", "/v1/chat/completions", json.dumps(BODY), HEADERS)
    with contextlib.closing(connection):
        return connection.getresponse().read()


def by_boto3():
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    client = boto3.client("bedrock-runtime", "us-east-1", endpoint_url="https://bedrock.acme.test", **keys)
    messages = [{"role": "user", "content": [{"text": "Hi"}]}]
    return list(client.converse_stream(modelId="amazon.nova-lite-v1:0", messages=messages)["stream"])


async def by_async_genai():
    async with genai.Client(http_options={"base_url": "https://gemini.acme.test"}).aio as client:
        return (await client.models.generate_content(model="gemini-2.5-flash", contents="Hi")).text


def by_a_thread():
    with ThreadPoolExecutor() as pool:
        return pool.submit(CLIENTS["openai"]).result()


CLIENTS = {
    "openai": lambda: OPENAI.chat.completions.create(**BODY),
    "async openai": lambda: asyncio.run(ASYNC_OPENAI.chat.completions.create(**BODY)),
    "anthropic": lambda: list(ANTHROPIC.messages.create(**BODY, max_tokens=99, stream=True)),
    "httpx": lambda: HTTPX.post(URL, json=BODY).text,
    "async httpx": lambda: asyncio.run(by_async_httpx()),
    "requests": lambda: SESSION.post(URL, json=BODY, headers=HEADERS).text,
    "aiohttp": lambda: asyncio.run(by_aiohttp()),
    "urllib": by_urllib,
    "http.client": by_http_client,
    "boto3": by_boto3,
    "async genai": lambda: asyncio.run(by_async_genai()),
    "a thread": by_a_thread,
}


@pytest.mark.parametrize("word", ["Oslo", "Lima"])
@pytest.mark.parametrize("client", CLIENTS)
def test_each_client_reaches_its_own_test(tape, client, word):
    tape.reply(word)
    assert word in str(CLIENTS[client]())
    assert len(tape.requests) == 1


def test_a_proxy_of_the_clients_own_is_passed_by(tape, provider):
    tape.reply("Direct")
    proxy = provider.url.split("/s/")[0]
    with httpx.Client(proxy=proxy) as client:
        assert "Direct" in client.post(URL, json=BODY, headers=HEADERS).text
    for url in [URL, URL.replace("https", "http")]:
        assert "Direct" in requests.post(url, json=BODY, headers=HEADERS, proxies={"all": proxy}).text


def test_timeouts_hold(tape):
    tape.fail({"type": "stall", "after": 1}).fail({"type": "stall", "after": 1})
    options = {"json": {**BODY, "stream": True}, "headers": HEADERS, "timeout": 0.5}
    with pytest.raises(httpx.ReadTimeout):
        HTTPX.post(URL, **options)
    with pytest.raises(requests.ConnectionError, match="timed out"):
        requests.post(URL, **options)


def test_a_base_url_variable_and_the_module_level_client(tape, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://llm.company.test/api/")
    tape.reply("Oslo")
    assert openai.chat.completions.create(**BODY).choices[0].message.content == "Oslo"
    assert tape.requests[0]["provider"] == "openai"
    assert os.environ["OPENAI_API_KEY"].startswith("tokentape-placeholder")


def test_a_strict_test_refuses_other_hosts_but_not_an_app_in_process(tape):
    tape.configure(strict=True)
    with httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(204))) as client:
        assert client.get("http://app.test/").status_code == 204
    assert requests.get("https://stats.example.test/").status_code == 403
    assert "stats.example.test was refused" in tape.problems()[0]
    tape.reset()


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("https://API.acme.test.:443/v1/a%2Fb?x=%20", "/acme/v1/a%2Fb?x=%20"),
        ("https://odd.acme.test:8443/v1", "/acme/v1"),
        ("https://odd.acme.test/v1", "/_tokentape/proxy/refusals?host=odd.acme.test"),
        ("https://gateway.acme.test/claudette", "/_tokentape/proxy/refusals?host=gateway.acme.test"),
        ("https://a.allowed.test:444/", None),
        ("http://[::1]:3000/", None),
        ("http://app.localhost/", None),
    ],
)
def test_where_a_url_goes(tape, url, path):
    routes = tape.configure(strict=True)._routes
    assert routes.destination(url) == (path and tape.url + path)


CHATLAS_APP = """
from chatlas import ChatOpenAI

def ask():
    chat = ChatOpenAI(base_url="https://api.acme.test/v1", model="gpt-4o", api_key="test")
    return str(chat.chat("Weather?", echo="none"))

if __name__ == "__main__":
    print(ask())
"""


def test_chatlas_records_and_replays_by_proxy_and_by_plugin(project, provider, recording):
    def by_proxy(*words):
        command = ["tokentape", *words, "--port=0", "--proxy", "--strict", "--", "python", "chat.py"]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    provider.script(["By proxy.", "By plugin."])
    project.makepyfile(
        chat=CHATLAS_APP,
        test_chat="""
            import pytest

            @pytest.mark.tape
            def test_chat():
                # So its HTTP library is first imported during the test.
                from chat import ask
                assert ask() == "By plugin."
        """,
    )
    assert "By proxy." in by_proxy("record", "acme", f"--upstream={provider.url}/openai", "--cassettes=other")
    assert "By proxy." in by_proxy("serve", "--cassettes=other")
    project.runpytest_subprocess(*recording).assert_outcomes(passed=1)
    project.runpytest_subprocess().assert_outcomes(passed=1)
    assert "By plugin." in by_proxy("serve")
    assert len(provider.requests) == 2

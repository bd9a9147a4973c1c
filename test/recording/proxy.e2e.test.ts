import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { outerProxyFor } from "../../src/support/outer-proxy.js";
import { startCli } from "../support/cli.js";
import { scratchFolder } from "../support/folders.js";
import { answerOf, ask, chat } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { startUpstream } from "../support/upstream.js";

const hasOpenSsl = spawnSync("openssl", ["version"]).status === 0;
if (!hasOpenSsl) console.warn("Skipped the HTTPS proxy test: it needs openssl to make a certificate.");

test.each(["http://", ""])("HTTP_PROXY is honoured when it begins with '%s'", async (scheme) => {
  const proxy = await startUpstream(answering("through the proxy"));
  const env = { HTTP_PROXY: proxy.url.replace("http://", scheme) };
  const { tape } = await recording(() => {}, { upstream: "http://provider.test", env });
  expect(await answerOf(chat(tape, ask("Hi")))).toBe("through the proxy");
  expect(proxy.requests[0].url).toBe("http://provider.test/v1/chat/completions");
});

test("a loopback upstream is called directly", async () => {
  const proxy = await startUpstream(answering("through the proxy"));
  const { tape } = await recording(answering("direct"), { env: { HTTP_PROXY: proxy.url } });
  expect(await answerOf(chat(tape, ask("Hi")))).toBe("direct");
});

test.each([
  ["provider.test", undefined],
  ["other.test, .provider.test", undefined],
  ["*", undefined],
  ["api.provider.test:80", "127.0.0.1:3128"],
  ["der.test", "127.0.0.1:3128"],
])("with NO_PROXY=%s the proxy is %s", (NO_PROXY, host) => {
  const environment = { HTTPS_PROXY: "127.0.0.1:3128", NO_PROXY };
  expect(outerProxyFor(new URL("https://api.provider.test"), environment)?.host).toBe(host);
});

test.skipIf(!hasOpenSsl)("HTTPS_PROXY tunnels, and an extra CA is trusted only when given", async () => {
  const folder = scratchFolder();
  const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const request =
    "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=provider.test -addext subjectAltName=DNS:provider.test";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const provider = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_request, response) =>
    answering("over TLS")(response),
  );
  await once(provider.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void provider.close());
  const { port } = provider.address();

  const tunnels = [];
  const proxy = await startUpstream(() => {});
  proxy.server.on("connect", ({ url }, client) => {
    tunnels.push(url);
    const onward = connect(port, "127.0.0.1").on("error", () => {});
    client.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(onward).pipe(client);
  });
  const record = async (env) => {
    const words = [
      "record",
      "openai",
      "--upstream",
      `https://provider.test:${port}`,
      "--cassettes",
      scratchFolder(),
    ];
    return answerOf(
      chat(await startCli(words, { env: { HTTPS_PROXY: new URL(proxy.url).host, ...env } }), ask("Hi")),
    );
  };
  expect(await record({ NODE_EXTRA_CA_CERTS: cert })).toBe("over TLS");
  expect(tunnels).toEqual([`provider.test:${port}`]);
  expect(await record({})).toMatch(/cannot reach .*self.signed/);
});

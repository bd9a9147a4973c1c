import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startCli } from "../support/cli.js";
import { scratchFolder } from "../support/folders.js";
import { answerOf, ask, chat } from "../support/http.js";
import { answering, recording } from "../support/recording.js";
import { startUpstream } from "../support/upstream.js";

const hasOpenSsl = spawnSync("openssl", ["version"]).status === 0;
if (!hasOpenSsl) console.warn("Skipped the HTTPS proxy test: it needs openssl to make a certificate.");

test("HTTP_PROXY is honoured, and NO_PROXY too", async () => {
  const proxy = await startUpstream(answering("through the proxy"));
  const proxied = await recording(answering("direct"), { env: { HTTP_PROXY: proxy.url } });
  expect(await answerOf(chat(proxied.tape, ask("Hi")))).toBe("through the proxy");
  expect(proxy.requests[0].url).toBe(`${proxied.upstream.url}/v1/chat/completions`);

  const exempt = await recording(answering("direct"), {
    env: { HTTP_PROXY: proxy.url, NO_PROXY: "127.0.0.1" },
  });
  expect(await answerOf(chat(exempt.tape, ask("Hi")))).toBe("direct");
});

test.skipIf(!hasOpenSsl)("HTTPS_PROXY tunnels, and an extra CA is trusted only when given", async () => {
  const folder = scratchFolder();
  const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const request =
    "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost";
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
      `https://localhost:${port}`,
      "--cassettes",
      scratchFolder(),
    ];
    return answerOf(chat(await startCli(words, { env: { HTTPS_PROXY: proxy.url, ...env } }), ask("Hi")));
  };
  expect(await record({ NODE_EXTRA_CA_CERTS: cert })).toBe("over TLS");
  expect(tunnels).toEqual([`localhost:${port}`]);
  expect(await record({})).toMatch(/cannot reach .*self.signed/);
});

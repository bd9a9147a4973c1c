import { spawn, spawnSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { codeBlocks } from "../support/doc-examples.js";
import { cassetteOf, scratchFolder, writeFile } from "../support/folders.js";
import { answerOf, ask, chat, rawRequest, readerOf, tapeFor } from "../support/http.js";
import { startUpstream } from "../support/upstream.js";

const hasNginx = spawnSync("nginx", ["-v"]).status === 0;
if (!hasNginx) console.warn("Skipped the load balancer test: it needs nginx.");

async function startBalancer(replicas) {
  const spare = await startUpstream(() => {});
  spare.close();
  const addresses = { 8273: spare.url, 8301: replicas[0].url, 8302: replicas[1].url };
  const { code } = codeBlocks("docs/deploying.md").find(({ language }) => language === "nginx");
  const site = code.replace(/127\.0\.0\.1:(\d+)/g, (_all, port) => new URL(addresses[port]).host);
  const folder = scratchFolder();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  const config = `daemon off; master_process off; pid pid; error_log stderr; events {}
    http { access_log off; ${temporary.join(" ")} ${site} }`;
  const nginx = spawn("nginx", ["-p", folder, "-c", writeFile(folder, "nginx.conf", config)], {
    stdio: "ignore",
  });
  onTestFinished(() => void nginx.kill());
  await vi.waitFor(() => fetch(`${spare.url}/_tokentape/health`), { timeout: 20_000 });
  return spare;
}

test.skipIf(!hasNginx)(
  "the documented nginx config spreads load, keeps a scope together, and hides nothing",
  async () => {
    const cassettes = scratchFolder();
    writeFile(cassettes, "a.json", cassetteOf(ask("Taped"), "one", "two"));
    const replicas = await Promise.all([1, 2].map(() => tapeFor({ cassettes, strict: false })));
    const balancer = await startBalancer(replicas);

    const answers = await Promise.all(
      Array.from({ length: 60 }, () => answerOf(chat(balancer, ask("Generated")))),
    );
    expect(new Set(answers).size).toBe(1);
    expect(replicas.map(({ requests }) => requests.length > 0)).toEqual([true, true]);
    for (let index = 0; index < 10; index++) {
      const scope = { url: `${balancer.url}/s/test-${index}` };
      expect([await answerOf(chat(scope, ask("Taped"))), await answerOf(chat(scope, ask("Taped")))]).toEqual([
        "one",
        "two",
      ]);
    }

    const faulted = (fault) =>
      chat(balancer, ask("Hi", { stream: true }), { headers: { "x-tokentape-fault": fault } });
    const stalled = readerOf(await faulted('{"type":"stall","after":1}'));
    expect(await stalled.until("\n\n")).toContain("assistant");
    await stalled.cancel();
    await expect((await faulted("reset")).text()).rejects.toThrow("terminated");
    const rebound = await rawRequest(`${balancer.url}/_tokentape/requests`, {
      headers: { host: "evil.example" },
    });
    expect(rebound.status).toBe(403);
  },
);

import { expect } from "vitest";
import { ask, tapeFor } from "../../support/http.js";
import { browserTest, detailOf, eventually, openInspector, rowsOf, textOf } from "../browser.js";
import { send, streamed, withFault } from "../traffic.js";

/** Runs in the page. WCAG's ratio for each badge, against all that is painted behind its text. */
function badgeContrasts() {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const [colour, opacity] of layers) {
      Object.assign(pen, { fillStyle: colour, globalAlpha: opacity });
      pen.fillRect(0, 0, 1, 1);
    }
    const linear = (byte) => (byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = Array.from(pen.getImageData(0, 0, 1, 1).data, linear);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  return [0, 799].flatMap((time) => {
    for (const animation of document.getAnimations()) animation.currentTime = time;
    return Array.from(document.querySelectorAll(".badge"), (badge) => {
      const behind = [];
      for (let at = badge; at; at = at.parentElement)
        behind.unshift([getComputedStyle(at).backgroundColor, 1]);
      const { color, opacity } = getComputedStyle(badge);
      const [ground, ink] = [luminance(behind), luminance([[color, Number(opacity)]])];
      return [badge.textContent, Math.max(ground / ink, ink / ground)];
    });
  });
}

browserTest("every badge has a contrast of 4.5 to 1, in both themes and on the selected row", async () => {
  const tape = await tapeFor();
  tape
    .reply("long", { text: "So", finish: "length" })
    .rule({ when: "never", faults: ["reset"], chance: 0.5 });
  await send(tape, ask("long"));
  await send(tape, ask("broken"), withFault("status"));
  void send(tape, streamed("open"), withFault("stall"));
  for (const colorScheme of ["light", "dark"]) {
    const page = await openInspector(tape, { colorScheme });
    await eventually(() => rowsOf(page).count()).toBe(3);
    for (const row of await rowsOf(page).all()) {
      await row.click();
      await detailOf(page).locator(".attempt").waitFor();
      const contrasts = await page.evaluate(badgeContrasts);
      expect(contrasts.map(([word]) => word)).toEqual(
        expect.arrayContaining(["streaming", "length", "faulted"]),
      );
      expect(contrasts.filter(([, ratio]) => ratio < 4.5)).toEqual([]);
    }
  }
});

browserTest("a read timeout, and a client that left, are marked on the timeline", async () => {
  const tape = await tapeFor({ providers: { openai: { readTimeoutMs: 20 } } });
  await send(tape, streamed("silent"), withFault("stall"));
  const page = await openInspector(tape);
  await textOf(page.locator(".timeline")).toContain("read timeout");

  tape.configure({ providers: { openai: { readTimeoutMs: null } } });
  await send(tape, streamed("slow"), { ...withFault("stall"), signal: AbortSignal.timeout(300) }).catch(
    () => {},
  );
  await textOf(page.locator(".timeline")).toContain("client left");
});

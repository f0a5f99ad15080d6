"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function judge() {
  const counts = { fail: 0, warn: 0, pass: 0 };
  const changed = [];
  for (const input of all("input[data-key]")) {
    // The attribute keeps the last valid limit, and is what a saved copy holds.
    if (input.validity.valid) input.setAttribute("value", input.value);
    const key = input.dataset.key;
    const limit = Number(input.defaultValue);
    const isPast = (value) => ("atLeast" in input.dataset ? value < limit : value > limit);
    const result = isPast(Number(input.dataset.value)) ? input.dataset.past : "pass";
    counts[result] += 1;
    if (input.classList.toggle("changed", limit !== Number(input.dataset.default))) changed.push(`--limit ${key}=${limit}`);
    for (const badge of all(`[data-badge="${key}"]`)) badge.className = `badge ${result}`;
    for (const finding of all(`[data-finding="${key}"]`)) finding.hidden = result === "pass";
    for (const row of all(`[data-item="${key}"]`)) row.classList.toggle("past", isPast(Number(row.dataset.value)));
    for (const line of all(`[data-limit="${key}"]`)) {
      const y = line.dataset.zero - limit * line.dataset.perUnit;
      line.setAttribute("transform", `translate(0 ${y})`);
      line.setAttribute("visibility", y >= line.dataset.top ? "visible" : "hidden");
    }
  }
  byId("findings").prepend(...all("#findings li:has(.fail)"));
  const summary = byId("summary");
  const verdict =
    (counts.fail ? `Fails ${counted(counts.fail, "check")}` : summary.dataset.unlessFailed) +
    (counts.warn ? `, with ${counted(counts.warn, "warning")}` : "");
  byId("verdict").textContent = byId("signed-verdict").textContent = verdict;
  summary.className = counts.fail ? "fail" : counts.warn || byId("untested") ? "warn" : "pass";
  byId("edited").hidden = !changed.length;
  byId("edited").querySelector("code").textContent = changed.join(" ");
}

function save() {
  for (const input of all(".signature input")) input.setAttribute("value", input.value);
  const page = new Blob([`<!DOCTYPE html>\n${document.documentElement.outerHTML}`], { type: "text/html" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(page), download: "report.html" }).click();
}

byId("checks").addEventListener("input", judge);
byId("save").addEventListener("click", save);
byId("print").addEventListener("click", () => print());
addEventListener("hashchange", () => document.querySelector(".check:target details")?.setAttribute("open", ""));
addEventListener("pageshow", judge);

// Uses the HTML report of the script in `exports.rs`, and replaces the page with a verdict.
function tryPage() {
  const expect = (holds, what) => {
    if (!holds) throw new Error(what);
  };
  const part = (id) => document.getElementById(id);
  const flame = (start) => [...part("flame").children].find((it) => it.textContent.startsWith(start));
  const share = (start) => flame(start).offsetWidth / part("flame").offsetWidth;

  expect(!document.querySelector("img") && flame("cold<b>&amp;"), "a name became markup");
  expect(share("cold") < 0.4, "the flame graph has the wrong widths");
  expect(/Source[^]*imul[^]*\[optimized\][^]*mul/.test(part("focus").textContent), "no annotated code");
  expect(part("tree").textContent.includes("(root)") && part("timeline").children.length > 0, "no tree or timeline");

  flame("cold").click();
  expect(share("cold") > 0.99 && part("focus").textContent.startsWith("cold"), "a click does not zoom");
  part("reset").click();
  expect(share("cold") < 0.4, "the zoom stays");

  part("search").value = "COLD";
  part("search").dispatchEvent(new Event("input"));
  expect(flame("cold").className === "match" && flame("work").className === "", "the search marks the wrong frames");
  expect(part("hot").querySelectorAll("tr").length === 2, "the search does not filter the hot list");
  return "passed";
}

try {
  document.body.textContent = tryPage();
} catch (error) {
  document.body.textContent = String(error);
}
document.head.replaceChildren();

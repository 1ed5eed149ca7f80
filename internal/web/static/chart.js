// Reads points off the history chart, and zooms by going to another address.

const figure = document.querySelector("#history");
if (figure) enliven(await (await fetch(`/api${location.pathname}${location.search}`)).json());

function format(value, unit) {
  for (const larger of unit === "ns" ? ["µs", "ms", "s"] : []) {
    if (Math.abs(value) < 1000) break;
    [value, unit] = [value / 1000, larger];
  }
  return `${Math.abs(value) < 1000 ? Number(value.toPrecision(4)) : Math.round(value)} ${unit}`;
}

function describe(point, unit) {
  return [
    point.time.slice(0, 10),
    format(point.value, unit) + (point.low < point.high ? ` (${format(point.low, unit)} to ${format(point.high, unit)})` : ""),
    point.twin !== undefined && `twin ${format(point.twin, unit)}`,
    point.commit && `commit ${point.commit.slice(0, 7)}`,
    `run ${point.run}`,
  ].filter(Boolean).join(" · ");
}

function enliven({ points, unit }) {
  const plot = figure.querySelector(".plot");
  const selection = plot.querySelector(".selection");
  // The selection runs from start to cursor. They are equal while it is one point.
  let cursor = points.length - 1;
  let start = cursor;
  let dragging = false;

  function move(to, selecting) {
    cursor = Math.max(0, Math.min(points.length - 1, to));
    if (!selecting) start = cursor;
    selection.setAttribute("x", `${(100 * (Math.min(start, cursor) + 0.5)) / points.length}%`);
    selection.setAttribute("width", start === cursor ? 1.5 : `${(100 * Math.abs(cursor - start)) / points.length}%`);
    document.querySelector("#reading").textContent = describe(points[cursor], unit);
  }

  function follow() {
    const [from, to] = [Math.min(start, cursor), Math.max(start, cursor)].map((i) => points[i].run);
    location.assign(from === to ? `/runs/${from}` : `?from=${from}&to=${to}&last=20000`);
  }

  function indexAt(event) {
    const { left, width } = plot.getBoundingClientRect();
    return Math.floor((points.length * (event.clientX - left)) / width);
  }

  plot.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || event.target.closest("a")) return;
    dragging = true;
    plot.setPointerCapture(event.pointerId);
    move(indexAt(event), false);
  });
  plot.addEventListener("pointermove", (event) => move(indexAt(event), dragging));
  plot.addEventListener("pointercancel", () => (dragging = false));
  plot.addEventListener("pointerup", (event) => {
    // A finger cannot hover, so a tap only reads the point.
    if (dragging && (start !== cursor || event.pointerType === "mouse")) follow();
    dragging = false;
  });
  figure.addEventListener("keydown", (event) => {
    if (event.target !== figure || event.altKey || event.metaKey) return;
    const stride = Math.ceil(points.length / 20);
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -stride, PageDown: stride, Home: -points.length, End: points.length };
    if (event.key in steps) move(cursor + steps[event.key], event.shiftKey);
    else if (event.key === "Enter") follow();
    else return;
    event.preventDefault();
  });
  figure.dataset.ready = "";
}

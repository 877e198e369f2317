// Panning and zooming.

const ZOOM = { least: 0.1, legible: 0.68, readable: 0.85, fitted: 1.1, most: 2, step: 1.2 };
const MARGIN = 18;
const DRAG_THRESHOLD = 4;

class Viewport {
  constructor() {
    this.canvas = byId("canvas");
    this.bounds = boundsOf([]);
    this.moveTo(0, 0, 1);
    this.canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.canvas.addEventListener("pointerdown", (event) => this.onPress(event));
    byId("cards").addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && this.reveal(target));
    byId("zoom-in").addEventListener("click", () => this.zoom(ZOOM.step));
    byId("zoom-out").addEventListener("click", () => this.zoom(1 / ZOOM.step));
    byId("zoom-fit").addEventListener("click", () => this.fit());
  }

  moveTo(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale });
    byId("world").style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})`;
  }

  moveBy(dx, dy) {
    this.moveTo(this.x + dx, this.y + dy);
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const scale = clamp(this.scale * factor, ZOOM.least, ZOOM.most);
    this.moveTo(x - ((x - this.x) * scale) / this.scale, y - ((y - this.y) * scale) / this.scale, scale);
  }

  /** Shows everything. If that would be too small to read, and there is a `focus`, shows what is around that. */
  fit(focus) {
    const top = byId("notice").offsetHeight;
    const [width, height] = [this.canvas.clientWidth, this.canvas.clientHeight - top];
    const fitting = Math.min((width - 2 * MARGIN) / this.bounds.width, (height - 2 * MARGIN) / this.bounds.height);
    const scale = clamp(fitting, focus && fitting < ZOOM.legible ? ZOOM.readable : ZOOM.least, ZOOM.fitted);
    const offset = (room, start, size, wanted) => {
      if (!focus || size * scale <= room - 2 * MARGIN) return room / 2 - (start + size / 2) * scale;
      return clamp(room / 2 - wanted * scale, room - MARGIN - (start + size) * scale, MARGIN - start * scale);
    };
    const { bounds } = this;
    this.moveTo(
      offset(width, bounds.x, bounds.width, focus?.x),
      top + offset(height, bounds.y, bounds.height, focus?.y),
      scale,
    );
  }

  reveal(node) {
    const [inner, outer] = [node.getBoundingClientRect(), this.canvas.getBoundingClientRect()];
    const shift = (start, end) =>
      Math.max(outer[start] + MARGIN - inner[start], Math.min(0, outer[end] - MARGIN - inner[end]));
    this.moveBy(shift("left", "right"), shift("top", "bottom"));
  }

  onWheel(event) {
    event.preventDefault();
    if (!event.ctrlKey && !event.metaKey) return this.moveBy(-event.deltaX, -event.deltaY);
    const { left, top } = this.canvas.getBoundingClientRect();
    this.zoom(Math.exp(-clamp(event.deltaY, -20, 20) / 100), event.clientX - left, event.clientY - top);
  }

  onPress(press) {
    if (press.button) return;
    const [x, y] = [this.x, this.y];
    const released = new AbortController();
    const follow = (move) => {
      const [dx, dy] = [move.clientX - press.clientX, move.clientY - press.clientY];
      if (Math.hypot(dx, dy) > DRAG_THRESHOLD) {
        this.canvas.classList.add("dragging");
        this.canvas.setPointerCapture(press.pointerId); // So that letting go over a column is no click on it.
      }
      if (this.canvas.classList.contains("dragging")) this.moveTo(x + dx, y + dy);
    };
    const release = () => {
      released.abort();
      this.canvas.classList.remove("dragging");
    };
    addEventListener("pointermove", follow, { signal: released.signal });
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, release, { signal: released.signal });
  }
}

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

// The page's half of view.py. The controls are the browser's own, because those of ipywidgets
// cannot be given a spoken name or value, and do not take the keyboard when their bar is clicked.

const PATIENCE_MS = 1000;
const NOTICES = {
  waiting:
    "The picture has not caught up with the controls. If a cell shows [*], wait for it, " +
    "or choose Kernel > Interrupt Kernel.",
  offline:
    "These controls have lost touch with the kernel. If that lasts, start the course again, " +
    "reload this page and run this cell.",
  ended:
    "These controls stopped with their kernel. To get them back, click the picture and press " +
    "Shift+Enter. To carry on with the lesson, first choose Run > Run All Above Selected Cell.",
};

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function nearest(stops, number) {
  const distances = stops.map((stop) => Math.abs(stop - number));
  return distances.indexOf(Math.min(...distances));
}

// Each kind of control returns its elements, and a function that makes them show a value.

function slider({ label, stops, listed, whole }, choose, say) {
  const [low, high] = [stops[0], stops.at(-1)];
  const bar = make("input", { type: "range", max: stops.length - 1, ariaLabel: label });
  const box = make("input", { type: "text", ariaLabel: `${label}, as a number` });
  let current;

  function show(value) {
    current = value;
    bar.value = nearest(stops, value);
    box.value = bar.ariaValueText = bar.ariaValueNow = String(Number(value.toPrecision(10)));
  }

  function takeTyped() {
    const text = box.value.trim();
    const typed = text ? Number(text.replace("−", "-")) : NaN;
    if (!Number.isFinite(typed)) {
      show(current);
      return say(`"${text}" was not used. Type a number such as ${box.value}.`);
    }
    const within = Math.min(Math.max(typed, low), high);
    const value = listed ? stops[nearest(stops, within)] : whole ? Math.round(within) : within;
    show(value);
    choose(value);
    if (value !== typed) say(`That slider has no ${text}, so it is at the nearest: ${box.value}.`);
  }

  [bar.ariaValueMin, bar.ariaValueMax] = [low, high];
  bar.oninput = () => choose(stops[bar.value]);
  bar.onclick = () => bar.focus(); // Safari does not do this by itself.
  box.onchange = takeTyped;
  box.onkeydown = (event) => {
    // Shift+Enter runs the cell, and removes the box before it can report a change.
    if (event.key === "Enter" && event.shiftKey) takeTyped();
  };
  return { parts: [bar, box], show };
}

function choice({ name, label, options }, choose) {
  const radios = options.map((_, index) =>
    make("input", { type: "radio", name, onchange: () => choose(index) }),
  );
  const group = make(
    "div",
    { className: "cl-choice", role: "radiogroup", ariaLabel: label },
    ...radios.map((radio, index) => make("label", {}, radio, options[index])),
  );
  return { parts: [group], show: (index) => (radios[index].checked = true) };
}

// Report "ended", "offline" or null as the kernel's state changes. Returns a function to stop.
function watch(kernel, report) {
  let ended = false;
  function check() {
    ended ||= kernel.isDisposed || ["restarting", "autorestarting", "dead"].includes(kernel.status);
    report(ended ? "ended" : kernel.connectionStatus === "connected" ? null : "offline");
  }
  // Other editors do not hand over their kernel. There a dead explorer is marked as waiting.
  const signals = [kernel?.statusChanged, kernel?.connectionStatusChanged, kernel?.disposed];
  signals.forEach((signal) => signal?.connect(check));
  return () => signals.forEach((signal) => signal?.disconnect(check));
}

// JupyterLab takes plain keys as commands: Left folds the section away, and X cuts the cell.
function keepPlainKeys(event) {
  const command = event.ctrlKey || event.metaKey || event.key === "Escape";
  if (!command && !(event.key === "Enter" && event.shiftKey)) event.stopPropagation();
}

function render({ model, el }) {
  const { alt, width, controls } = model.get("plan");
  const image = make("img", { alt });
  const notice = make("div", { className: "cl-notice", role: "alert" });
  const reading = make("div", { className: "cl-reading", role: "status" });
  const remark = make("div", { className: "cl-remark", role: "alert" });
  const grid = make("div", { className: "cl-controls" });
  const reset = make("button", { type: "button", title: "Go back to the starting values" }, "Reset");
  const panel = make("fieldset", { onkeydown: keepPlainKeys }, grid, reset);
  const stage = make("div", { className: "cl-stage" }, image, notice, remark);
  // A form keeps these radio buttons apart from those of any other explorer.
  const form = make("form", { className: "cl-explorer" }, stage, reading, panel);
  form.onsubmit = (event) => event.preventDefault();
  form.style.maxWidth = `${width}px`;

  let timer;
  const say = (text) => (remark.textContent = text);
  const inputs = controls.map((control) => {
    const choose = (value) => want({ ...model.get("wanted"), [control.name]: value });
    const input = (control.stops ? slider : choice)(control, choose, say);
    grid.append(make("span", { ariaHidden: "true" }, control.label), ...input.parts);
    return input;
  });

  function want(settings) {
    say("");
    model.set("wanted", settings);
    model.save_changes();
  }

  function showSettings(settings) {
    inputs.forEach((input, index) => input.show(settings[controls[index].name]));
  }

  function mark(state) {
    notice.textContent = NOTICES[state] ?? "";
    form.dataset.state = state ?? (model.get("frame").failed ? "failed" : "live");
  }

  function awaitPicture() {
    timer ??= setTimeout(() => panel.disabled || mark("waiting"), PATIENCE_MS);
  }

  function showFrame() {
    const frame = model.get("frame");
    if (frame.picture) {
      URL.revokeObjectURL(image.src);
      image.src = URL.createObjectURL(new Blob([frame.picture], { type: "image/jpeg" }));
    }
    if (reading.textContent !== frame.reading) reading.textContent = frame.reading;
    checkPicture();
  }

  function checkPicture() {
    clearTimeout(timer);
    timer = undefined;
    const [wanted, drawn] = [model.get("wanted"), model.get("frame").settings];
    if (!panel.disabled) mark(null);
    if (controls.some(({ name }) => wanted[name] !== drawn[name])) awaitPicture();
  }

  const stopWatching = watch(model.widget_manager?.kernel, (trouble) => {
    if (!trouble && !panel.disabled) return;
    say("");
    panel.disabled = Boolean(trouble);
    // Controls that cannot move show the settings of the picture, whatever was asked for since.
    showSettings(trouble ? model.get("frame").settings : model.get("wanted"));
    if (trouble) mark(trouble);
    else checkPicture();
  });

  reset.onclick = () => want(Object.fromEntries(controls.map(({ name, start }) => [name, start])));
  model.on("change:wanted", () => {
    showSettings(model.get("wanted"));
    awaitPicture();
  });
  model.on("change:frame", showFrame);
  showSettings(model.get("wanted"));
  showFrame();
  el.append(form);
  return () => {
    clearTimeout(timer);
    stopWatching();
    URL.revokeObjectURL(image.src);
  };
}

export default { render };

// Every form and dialog: read the fields, ask about surprises, send once, and report in place.

import { draw, el } from "./dom.js";
import { clearFaults, markFault, markFaults, readFields } from "./faults.js";
import { t } from "./language.js";
import { explain, Problem, problemsOf, wasAbandoned } from "./problems.js";
import { showAgain } from "./router.js";
import { keepTyping } from "./typing.js";
import { announce, button, notice, oneAtATime } from "./widgets.js";

/**
 * @template T
 * @typedef {object} Form
 * @property {Child} body The fields, and any text around them.
 * @property {string} confirm The label of the button that submits.
 * @property {(values: Values) => T | Promise<T>} submit May throw a `Problem` that names a field.
 * @property {(result: T) => unknown} [done] Runs only if the form is still on the page.
 * @property {(values: Values) => string[]} [warnings] What the person must accept before `submit`.
 * @property {(values: Values) => Child} [preview] What submitting would do, redrawn while typing.
 * @property {string} [title] Names the form in a failure that comes after it has gone.
 * @property {string} [keep] A name under which the typing survives a reload.
 * @property {string} [key] The `data-key` of the button that submits.
 * @property {Child} [actions] Other buttons.
 * @property {string} [look] The form's classes.
 */

/** @template T @param {Form<T>} spec */
export function form(spec) {
  const { confirm, title = confirm, key = "confirm", look = "stack" } = spec;
  const fields = el("fieldset", { class: "form-fields" }, spec.body);
  const preview = el("div", { class: "stack preview" });
  const messages = el("div", { class: "stack", role: "alert" });
  const submitButton = el("button", { class: "button primary", "data-key": key }, confirm);

  /** @param {string[]} warnings */
  function accepted(warnings) {
    const text = warnings.join("\n");
    const earlier = messages.querySelector("input");
    if (!warnings.length || (earlier?.checked && earlier.value === text)) return true;
    const box = el("input", { type: "checkbox", "data-key": "accept", value: text });
    const lines = warnings.map((warning) => el("p", {}, warning));
    messages.replaceChildren(
      notice("warn", lines, el("label", { class: "check" }, box, t.goAhead)),
    );
    box.focus();
    submitButton.scrollIntoView({ block: "nearest" });
    return false;
  }

  /** @param {Values} values */
  async function send(values) {
    const focused = document.activeElement;
    draw(messages);
    // What is on the screen stays what was sent.
    fields.disabled = true;
    try {
      return await spec.submit(values);
    } finally {
      fields.disabled = false;
      if (focused instanceof HTMLElement && document.activeElement === document.body) {
        (focused.isConnected ? focused : submitButton).focus({ preventScroll: true });
      }
    }
  }

  /** @param {unknown} error */
  function report(error) {
    if (wasAbandoned(error)) return;
    if (!node.isConnected) return announce("bad", t.about(title, explain(error)));
    const problems = problemsOf(error);
    const general = markFaults(fields, problems);
    draw(
      messages,
      general.map(({ message }) => notice("bad", message)),
    );
    if (general.length === problems.length) messages.scrollIntoView({ block: "nearest" });
  }

  const onsubmit = oneAtATime(async () => {
    clearFaults(fields);
    try {
      const values = readFields(fields);
      if (!accepted(spec.warnings?.(values) ?? [])) return;
      const result = await send(values);
      typing?.forget();
      if (node.isConnected) await spec.done?.(result);
    } catch (error) {
      report(error);
    }
  });

  function showPreview() {
    if (!spec.preview) return;
    try {
      draw(preview, spec.preview(readFields(fields)));
    } catch (error) {
      // A field is half typed. Its fault is shown if the person submits it like that.
      if (!(error instanceof AggregateError || error instanceof Problem)) throw error;
      draw(preview);
    }
  }

  /** @param {{target: Element}} event */
  function oninput({ target }) {
    markFault(target, "");
    showPreview();
  }

  /** @type {HTMLFormElement} */
  const node = el(
    "form",
    { class: look, novalidate: true, onsubmit, oninput },
    fields,
    preview,
    messages,
    el("div", { class: "row end actions" }, spec.actions, submitButton),
  );
  const typing = spec.keep ? keepTyping(node, spec.keep) : null;
  if (typing?.restored) {
    const startOver = () => {
      typing.forget();
      showAgain();
    };
    node.prepend(notice("info", t.restored, " ", button("start-over", t.startOver, startOver)));
  }
  showPreview();
  return node;
}

/**
 * A form in a modal dialog, which closes when `submit` succeeds. Its title also names the button
 * that confirms.
 *
 * @template T
 * @param {Omit<Form<T>, "confirm"> & {title: string, confirm?: string, dismiss?: string}} spec
 */
export function ask({ dismiss = t.back, ...spec }) {
  // While the command is on its way, this button would promise what it cannot keep.
  const leave = () => content.ariaBusy || dialog.close();
  const content = form({
    confirm: spec.title,
    ...spec,
    actions: button("dismiss", dismiss, leave),
    done(result) {
      dialog.close();
      return spec.done?.(result);
    },
  });
  /** @type {HTMLDialogElement} */
  const dialog = el(
    "dialog",
    { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() },
    el("h2", { id: "dialog-title" }, spec.title),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
}

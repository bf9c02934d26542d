// Turns any failure into sentences in the person's language.

import { ApiError } from "./api.js";
import { t } from "./language.js";

/** A failure that is already in the person's words. A form shows it at the field that it names. */
export class Problem extends Error {
  /** @param {string} message @param {string} [field] The `name` of a control. */
  constructor(message, field) {
    super(message);
    this.field = field;
  }
}

/** @type {(error: ApiError) => Problem[]} */
let translate = (error) => [new Problem(error.message)];

/**
 * Each page says once how it words the API's refusals.
 * @param {typeof translate} translator
 */
export function translateRefusalsWith(translator) {
  translate = translator;
}

/** @param {unknown} error @returns {Problem[]} */
export function problemsOf(error) {
  if (error instanceof Problem) return [error];
  if (error instanceof AggregateError) return error.errors.flatMap(problemsOf);
  if (error instanceof ApiError) return translate(error);
  console.error(error);
  return [new Problem(t.unexpected)];
}

/** @param {unknown} error */
export function explain(error) {
  return problemsOf(error)
    .map((problem) => problem.message)
    .join(" ");
}

/**
 * The request was given up because the person left its view, which is nothing to report.
 * @param {unknown} error
 */
export function wasAbandoned(error) {
  return error instanceof DOMException && error.name === "AbortError";
}

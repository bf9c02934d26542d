const answer = await fetch("/assets/config.json");

/** @type {Config} */
export const config = await answer.json();

export const en = {
  otherLanguage: { code: "zh-CN", name: "中文" },
  signIn: "Sign in",
  signOut: "Sign out",
  tryAgain: "Try again",
  back: "Back",
  loading: "Loading…",
  dismiss: "Dismiss",
  previous: "Previous",
  next: "Next",
  page: (/** @type {number} */ page) => `Page ${page}`,
  showChanges: "The list has changed. Show it",
  unexpected: "Something went wrong on our side. It is safe to try again.",
  about: (/** @type {string} */ subject, /** @type {string} */ text) => `${subject}: ${text}`,

  goAhead: "I have read this, and want to go ahead",
  restored: "What you typed earlier is still here.",
  startOver: "Start over",
  timeZone: (/** @type {string} */ zone) => `${zone} time`,
  fault: {
    required: "Fill this in.",
    choose: "Choose one.",
    tooLong: (/** @type {number} */ most) => `Use at most ${most} characters.`,
    whole: "Write a whole number in digits alone, without a point or a comma.",
    atLeast: (/** @type {number} */ least) => `It must be at least ${least}.`,
    atMost: (/** @type {number} */ most) => `It can be at most ${most}.`,
    comma: (/** @type {string} */ example) =>
      `A comma could mean decimals or thousands. Write it like ${example}.`,
    amount: (
      /** @type {string} */ currency,
      /** @type {number} */ decimals,
      /** @type {string} */ example,
    ) =>
      `${currency} has ${decimals ? `up to ${decimals}` : "no"} decimals. Write it like ${example}.`,
    tooLarge: "That is too large.",
    phone: "Write a phone number in digits, such as +1 555 0100.",
    time: "Give the whole date and time.",
    day: "Give the whole date.",
    skippedTime: (/** @type {string} */ time) =>
      `${time} does not exist here, because the clocks go forward. Choose another time.`,
    repeatedTime: (/** @type {string} */ time) =>
      `${time} happens twice here, because the clocks go back. Choose another time.`,
  },
};

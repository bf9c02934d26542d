import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Build nodes with el(), so that text stays text.",
}));

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-restricted-properties": ["error", ...markup],
      "no-shadow": "error",
      "prefer-const": "error",
    },
  },
  { files: ["tools/**"], languageOptions: { globals: globals.node } },
];

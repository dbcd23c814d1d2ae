import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".tools/", "dist/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: ["internal/console/**"], languageOptions: { globals: globals.node } },
  // The browser tests hand functions to the page.
  { files: ["internal/console/**", "conformance/console/**"], languageOptions: { globals: globals.browser } },
];

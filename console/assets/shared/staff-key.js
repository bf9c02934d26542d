import { stored } from "./storage.js";

/** The console signs in with it, and the storefront reads a draft with it for a preview. */
export const staffKey = stored("sessionStorage", "staff-key");

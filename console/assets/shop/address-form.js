// The fields of an address, and the dialog that corrects an order's.

import { addressLine } from "../shared/address.js";
import { phoneField, textField } from "../shared/fields.js";
import { ask } from "../shared/form.js";
import { t } from "./language.js";

/** @param {Record<string, string | undefined>} values */
export function addressFields(values) {
  /** @param {string} name @param {string} autocomplete @param {number} longest */
  const rules = (name, autocomplete, longest) => ({
    value: values[name],
    autocomplete,
    "data-longest": longest,
  });
  return [
    textField(t.name, "name", rules("name", "name", 100)),
    phoneField(t.phone, "phone", rules("phone", "tel", 30)),
    textField(t.address, "address", rules("address", "street-address", 500)),
  ];
}

/**
 * An address of another shape is offered with its other parts in one line, so that none is lost.
 * @param {JsonObject | null} current @param {(address: JsonObject) => Promise<void>} save
 */
export function askForAddress(current, save) {
  const { name, phone, ...rest } = current ?? {};
  ask({
    title: t.changeAddress,
    confirm: t.saveAddress,
    body: addressFields({
      name: addressLine({ name }),
      phone: addressLine({ phone }),
      address: addressLine(rest),
    }),
    submit: save,
  });
}

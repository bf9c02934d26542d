// Never run, only type-checked: a client that openapi-typescript makes from docs/openapi.json with
// its defaults can send an address and read a webhook.

import type { paths, webhooks } from "./api.generated";

type Body<Operation> = Operation extends {
  requestBody: { content: { "application/json": infer Json } };
}
  ? Json
  : never;
type Reservation = Body<paths["/v1/offers/{id}/reservations"]["post"]>;
type OrderPaid = Body<webhooks["order.paid"]["post"]>;

export const reservation: Reservation = {
  order_code: "a code from the server",
  address: { name: "Test Buyer", lines: ["1 Example Street"], floor: 3 },
};

export function paidAmount({ type, data }: OrderPaid): ["order.paid", string, number] {
  // @ts-expect-error An untyped payload would allow any field.
  void data.no_such_field;
  return [type, data.currency, data.total];
}

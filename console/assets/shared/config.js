const answer = await fetch("/assets/config.json");

/** @type {{login_url: string | null, payment_url: string | null, buyer_claim: string | null, dev: boolean, decimals: Record<string, number>}} */
export const config = await answer.json();

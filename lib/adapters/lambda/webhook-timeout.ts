/** How long the API server waits for the webhook before it carries on without an answer. */
export const WEBHOOK_TIMEOUT_SECONDS = 3;

/** Register this host for both requests and sockets in the mini-program's console. */
export const SERVER_URL = "https://shop.example";

/** Your backend: it takes `{code}` from `wx.login`, and answers `{token}`. */
export const SIGN_IN_URL = `${SERVER_URL}/sign-in`;

export const QUEUE_CAMPAIGN = "spring";
export const GROUP_CAMPAIGN = "peaches";

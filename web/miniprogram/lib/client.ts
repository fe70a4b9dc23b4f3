import { Client, miniProgram } from "rallycast-client";

import { SERVER_URL, SIGN_IN_URL } from "../settings";

async function signIn(): Promise<string> {
  const { code } = await wx.login();
  return new Promise((resolve, reject) => {
    wx.request<{ token?: string }>({
      url: SIGN_IN_URL,
      method: "POST",
      data: { code },
      success: ({ data }) => (data.token ? resolve(data.token) : reject(new Error("the sign-in was refused"))),
      fail: reject,
    });
  });
}

/** `wx.login` has a daily quota, so a launch first tries the token of the last one. */
let storedToken = wx.getStorageSync<string>("token");

async function nextToken(): Promise<string> {
  const token = storedToken || (await signIn());
  storedToken = "";
  wx.setStorageSync("token", token);
  return token;
}

/** One for the whole app: its pages share the socket. */
export const client = new Client({ url: SERVER_URL, token: nextToken, platform: miniProgram(wx) });

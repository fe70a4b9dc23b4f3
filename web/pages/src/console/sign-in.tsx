import type { ComponentChildren } from "preact";
import { browser, Client, type RequestOf, type ResultOf } from "rallycast-client";

import { Brand } from "../shared/brand";
import { serverUrl } from "../shared/config";
import { LanguageSwitch, t } from "../shared/language";
import { Form } from "./parts/form";
import { password, text } from "./parts/inputs";
import { startSession } from "./session";

type Entry = "staff.sign_in" | "staff.set_password";

const MIN_PASSWORD_CHARS = 10;

async function enter(op: Entry, fields: RequestOf<Entry>): Promise<void> {
  const anonymous = new Client({ url: serverUrl, token: () => null, platform: browser() });
  const session: ResultOf<Entry> = await anonymous.callWithoutToken(op, fields);
  startSession(session);
}

function Door({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <main class="door card">
      <header>
        <Brand />
        <LanguageSwitch />
      </header>
      <h1>{title}</h1>
      {children}
    </main>
  );
}

export function SignIn() {
  return (
    <Door title={t("登录商家后台", "Sign in to the console")}>
      <Form<RequestOf<"staff.sign_in">>
        fields={[
          { path: "login", label: t("账号", "Login"), input: text(64), attributes: { autocomplete: "username" } },
          {
            path: "password",
            label: t("密码", "Password"),
            input: password(1),
            attributes: { autocomplete: "current-password" },
            codes: { unauthenticated: t("账号或密码不正确", "The login or the password is wrong.") },
          },
        ]}
        button={t("登录", "Sign in")}
        submit={(fields) => enter("staff.sign_in", fields)}
      />
      <small>
        {t(
          "忘记密码请找管理员重置。首位管理员用此命令创建：",
          "An admin can reset your password. The first admin is made with ",
        )}
        <code>rallycast admin LOGIN</code>
      </small>
    </Door>
  );
}

export function SetPassword({ code }: { code: string }) {
  const attributes = { autocomplete: "new-password" };
  return (
    <Door title={t("设置密码", "Choose your password")}>
      <Form<{ password: string }>
        fields={[
          {
            path: "password",
            label: t("新密码", "New password"),
            hint: t(`至少 ${MIN_PASSWORD_CHARS} 个字符`, `At least ${MIN_PASSWORD_CHARS} characters.`),
            input: password(MIN_PASSWORD_CHARS),
            attributes,
          },
          {
            path: "$again",
            label: t("再输一次", "The same again"),
            input: password(1),
            attributes,
            check: (texts) => texts.$again !== texts.password && t("两次输入不一致", "The two differ."),
          },
        ]}
        wording={{
          unauthenticated: t(
            "链接已使用或已过期，请向管理员索取新链接",
            "This link is used or expired. Ask an admin for a new one.",
          ),
        }}
        button={t("保存并登录", "Save and sign in")}
        submit={({ password }) => enter("staff.set_password", { code, password })}
      />
    </Door>
  );
}

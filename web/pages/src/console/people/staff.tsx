import type { ResultOf } from "rallycast-client";

import { serverUrl } from "../../shared/config";
import { client } from "../../shared/connection";
import { t } from "../../shared/language";
import { ask, Handover, show } from "../parts/dialog";
import type { Field } from "../parts/fields";
import { id, oneOf, someStores, text } from "../parts/inputs";
import { Button, Card, Screen, Tag } from "../parts/layout";
import { Paged } from "../parts/table";
import { session } from "../session";
import type { ScreenProps } from "../shell";
import { describeStores } from "../shop";
import { ROLE, WORDS } from "../words";

type Account = ResultOf<"staff.create">["account"];

const ADD = t("添加员工", "Add an account");
const LOGIN = t("账号", "Login");
const NAME = t("姓名", "Name");
const ROLE_LABEL = t("角色", "Role");
const RESET = t("重置密码", "Reset password");
const LAST_ADMIN = { conflict: t("至少要保留一位可用的管理员", "There must be one active admin left.") };
const SIGNS_OUT = t("该账号将立即在所有设备上退出。", "The account is signed out everywhere at once.");

function accountFields(): Field[] {
  const hint = t(
    "店员只能管理自己的门店，不能操作资金和账号",
    "Staff work only in their stores, and cannot touch money or accounts.",
  );
  return [
    { path: "name", label: NAME, input: text(128) },
    { path: "role", label: ROLE_LABEL, hint, input: oneOf(ROLE) },
    { path: "stores", label: WORDS.stores, input: someStores(), when: ({ role }) => role === "staff" },
  ];
}

async function handOver(invited: ResultOf<"staff.create"> | undefined) {
  if (!invited) return;
  const { name } = invited.account;
  const advice = t(
    `请把此链接交给 ${name}，用于设置密码。24 小时内有效，只能用一次。`,
    `Give this link to ${name}, to choose a password. It works once, for 24 hours.`,
  );
  await show(
    t("设置密码的链接", "Set-up link"),
    <Handover link={`${serverUrl}console#setup=${invited.code}`} advice={advice} />,
  );
}

async function add() {
  const login: Field = {
    path: "login",
    label: LOGIN,
    input: id(),
    codes: { conflict: t("此账号已存在", "This login is taken.") },
  };
  await handOver(await ask({ title: ADD, op: "staff.create", fields: [login, ...accountFields()] }));
}

function AccountButtons(account: Account) {
  const { login, name, disabled } = account;
  const about = { title: `${name} (${login})`, wording: LAST_ADMIN };
  const toggleName = disabled ? t("启用", "Enable") : t("停用", "Disable");
  const edit = () =>
    ask({
      ...about,
      button: WORDS.save,
      op: "staff.edit",
      given: { login },
      initial: account,
      fields: accountFields(),
    });
  const reset = async () =>
    handOver(
      await ask({
        ...about,
        text: SIGNS_OUT,
        button: RESET,
        op: "staff.reset",
        given: { login },
        weight: "destructive",
      }),
    );
  const toggle = () =>
    ask({
      ...about,
      text: !disabled && SIGNS_OUT,
      button: toggleName,
      op: "staff.edit",
      given: { login, disabled: !disabled },
      weight: disabled ? "explained" : "destructive",
    });
  return (
    <>
      <Button act={edit}>{WORDS.edit}</Button>
      {/* One's own reset would sign one out before its link could be read. */}
      {login !== session.account.login && <Button act={reset}>{RESET}</Button>}
      <Button look={disabled ? undefined : "danger"} act={toggle}>
        {toggleName}
      </Button>
    </>
  );
}

export function Staff({ title }: ScreenProps) {
  return (
    <Screen title={title} primary={[ADD, add]}>
      <Card>
        <Paged
          load={(after?: string) => client.call("staff.list", { after })}
          idOf={({ login }) => login}
          columns={[
            [NAME, ({ name }) => name, "prose"],
            [LOGIN, ({ login }) => login, "id"],
            [ROLE_LABEL, ({ role }) => (role === "admin" ? ROLE.admin : ROLE.staff)],
            [WORDS.stores, ({ role, stores }) => describeStores(role === "admin" ? null : stores), "prose"],
            [
              WORDS.status,
              ({ disabled, has_password }) => (
                <Tag status={disabled ? "disabled" : has_password ? "active" : "invited"} />
              ),
            ],
            ["", (account) => <AccountButtons {...account} />, "buttons"],
          ]}
        />
      </Card>
    </Screen>
  );
}

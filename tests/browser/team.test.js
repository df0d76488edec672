import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import Provider from "oidc-provider";
import { NO_MODEL, answered, assertAccessible, eventually, islandTookOver, open, says, shown } from "./support.js";

const PASSWORD = "correct horse battery";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

// Nothing but gzip and `proxy_pass`, so Host is rewritten and the upstream speaks HTTP/1.0.
async function behindNginx(t, folder, upstream) {
  const port = await freePort();
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path .;`).join("");
  const server = `server { listen 127.0.0.1:${port}; location /ask/ { proxy_pass ${upstream}; } }`;
  writeFileSync(join(folder, "nginx.conf"), `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; gzip on; gzip_types *; ${paths} ${server} }`);
  const nginx = spawn(process.env.NGINX ?? "nginx", ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { stdio: "ignore" });
  t.after(() => nginx.kill("SIGKILL"));
  await eventually("nginx listened", () => fetch(`http://127.0.0.1:${port}/ask/readyz`).catch(() => false));
  // Under a name other than localhost, the browser treats plain HTTP as it does on a LAN.
  return `http://lan.test:${port}/ask/`;
}

for (const [auth, javaScriptEnabled] of [["local", true], ["none", false]]) {
  test(`it streams and works behind stock nginx over plain HTTP, with sign-in ${auth} and JavaScript ${javaScriptEnabled ? "on" : "off"}`, async (t) => {
    const { web, url, page, ask, run, assertClean } = await open(t, { javaScriptEnabled, proxy: behindNginx, settings: { IBID_BASE_PATH: "/ask", IBID_AUTH: auth } });
    if (auth === "local") {
      run(["user", "add", "owner"], PASSWORD);
      await page.getByLabel("Name").fill("owner");
      await page.getByLabel("Password").fill(PASSWORD);
      await page.getByRole("button", { name: "Sign in" }).click();
    }
    await ask();
    if (javaScriptEnabled) await islandTookOver(page);
    await web.say("The Moon pulls on the water [1]. And");
    await says(page, "pulls on the water");
    await page.getByRole("button", { name: "Stop" }).click();
    await page.getByText("Stopped.").waitFor();
    await page.getByRole("button", { name: "Retry" }).click({ noWaitAfter: true });
    await web.finish("The Sun also causes ocean tides [2].");
    await says(page, "The Sun also");
    await answered(page);
    if (javaScriptEnabled) {
      await page.getByRole("button", { name: "Copy", exact: true }).click();
      await page.getByText("Copied").waitFor();
      await page.getByText("Share", { exact: true }).click();
      await page.getByRole("button", { name: "Make a link" }).click();
      await eventually("the link had the proxy's address", async () => (await shown(page, "#share input").inputValue()).startsWith(`${url}shared/`));
    }
    assertClean();

    // A page on another port of the same host gets the cookies sent, and still may not post.
    web.pages["/form"] = `<form method=post action="${url}answers?proof=guess"><button name=q value=tides>Go</button></form>`;
    await page.goto(`${web.url.replace("127.0.0.1", "lan.test")}/form`);
    await page.getByText("Go").click();
    await page.getByText("may not post").waitFor();
  });
}

test("OpenID Connect signs people in, with their groups, and turns others away", async (t) => {
  const [issuerPort, port] = [await freePort(), await freePort()];
  const [issuer, address] = [`http://127.0.0.1:${issuerPort}`, `http://127.0.0.1:${port}`];
  const provider = new Provider(issuer, {
    clients: [{ client_id: "ibid", client_secret: "a secret", redirect_uris: [`${address}/sign-in/oidc`] }],
    claims: { email: ["email", "email_verified"], profile: ["groups"] },
    conformIdTokenClaims: false,
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, email: `${sub}@example.org`, email_verified: true, groups: sub === "stranger" ? [] : ["Crew"] }) }),
  }).listen(issuerPort, "127.0.0.1");
  t.after(() => provider.close().closeAllConnections());
  const oidc = { IBID_AUTH: "oidc", IBID_OIDC_ISSUER: issuer, IBID_OIDC_CLIENT_ID: "ibid", IBID_OIDC_CLIENT_SECRET: "a secret", IBID_OIDC_ALLOW: "crew" };
  const { url, page, ask } = await open(t, { settings: { ...NO_MODEL, ...oidc, IBID_ADMINS: "owner@example.org", IBID_LISTEN: `127.0.0.1:${port}`, IBID_PUBLIC_URL: address } });
  const signIn = async (name, path) => {
    await page.context().clearCookies();
    await page.goto(url + path);
    await page.locator("[name=login]").fill(name);
    await page.locator("[name=password]").fill("any");
    await page.getByRole("button", { name: "Sign-in" }).click();
    await page.getByRole("button", { name: "Continue" }).click();
  };
  await signIn("stranger", "");
  await page.getByText("may not use ibid").waitFor();
  await signIn("member", "");
  await ask();
  await answered(page);
  const thread = page.url();

  await signIn("owner", "account");
  await page.getByText("Signed in as owner@example.org, in crew.").waitFor();
  await page.getByLabel("Name of a new token").fill("script");
  await page.keyboard.press("Enter");
  const token = await page.getByLabel("Your new token").inputValue();
  assert.equal((await fetch(`${url}metrics`, { headers: { authorization: `Bearer ${token}` } })).status, 200);
  await assertAccessible(page);
  await page.getByRole("link", { name: "Administration" }).click();
  await page.getByRole("row", { name: /member@example.org crew 1 0 1 0/ }).waitFor();
  await assertAccessible(page);
  assert.equal((await page.goto(thread)).status(), 404);
  assert.equal((await page.goto(`${url}sign-in/oidc?code=a&state=b`)).status(), 403);
  await page.goto(`${url}account`);
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByText("You have signed out").waitFor();
  assert.equal((await page.request.get(`${url}api/v1/collections`)).status(), 401);
});

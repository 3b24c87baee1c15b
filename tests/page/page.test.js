// The page in a real browser. With SCREENSHOTS=DIR, a picture of every view is left there.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { chromium } from 'playwright-core';
import { roundDiscounts, Shop } from './shop.js';

/** @typedef {import('playwright-core').Page} Page */

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
after(() => browser.close());

/**
 * A shop and a tab. The test fails if a script does, or if the tab asks anyone but the page.
 * @param {import('node:test').TestContext} t
 */
async function start(t) {
    const [shop, page] = [new Shop(), await browser.newPage({ viewport: { width: 1360, height: 860 } })];
    /** @type {string[]} */
    const faults = [];
    page.setDefaultTimeout(20_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(dialog.message()));
    page.on('console', (message) => message.text().includes('Content Security') && faults.push(message.text()));
    page.on(
        'request',
        (request) => /^(http:\/\/127\.0\.0\.1:|data:|file:)/.test(request.url()) || faults.push(request.url()),
    );
    t.after(async () => {
        await page.close();
        shop.remove();
        assert.deepEqual(faults, []);
    });
    return { shop, page };
}

/**
 * Checks a view in light, in dark and at a phone's width: nothing sticks out, and axe finds no barrier.
 * @param {Page} page
 * @param {string} name
 */
async function inspect(page, name) {
    await page.evaluate(AXE);
    await page.evaluate(() => scrollTo(0, 0));
    for (const [look, width] of Object.entries({ dark: 1360, phone: 375, light: 1360 })) {
        await page.emulateMedia({ colorScheme: look === 'dark' ? 'dark' : 'light' });
        await page.setViewportSize({ width, height: 860 });
        const folder = process.env.SCREENSHOTS;
        if (folder) await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage: true });
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, `${name}, ${look}`);
        const barriers = await page.evaluate(`axe.run({runOnly: ['wcag2a', 'wcag2aa']}).then(({violations}) =>
            violations.map(({id, nodes}) => id + ': ' + nodes[0].html + nodes[0].failureSummary))`);
        assert.deepEqual(barriers, [], `${name}, ${look}`);
    }
}

/**
 * @param {Page} page
 * @param {string | RegExp} text
 */
const sees = (page, text) => page.getByText(text).locator('visible=true').first().waitFor();

/**
 * Opens the item once the inbox has fetched it by itself.
 * @param {Page} page
 * @param {string} kind
 * @param {string} text
 */
async function open(page, kind, text) {
    await page.locator('.wide .item', { hasText: kind }).filter({ hasText: text }).click();
    await page.locator('.side .item[aria-current]').waitFor();
}

/**
 * @param {Page} page
 * @param {string[]} keys
 */
async function press(page, ...keys) {
    for (const key of keys) await page.keyboard.press(key);
}

/**
 * @param {Page} page
 * @param {string} text
 */
async function send(page, text) {
    await page.keyboard.insertText(text);
    await press(page, 'Control+Enter');
}

test('three tasks in three worktrees go from plan to accepted without the lead leaving the page', async (t) => {
    const { shop, page } = await start(t);
    shop.lead.sh(`
        agent_loop board card create SHOP-2 --title 'Round discounts' --brief 'A cent is lost.' --lane READY
        agent_loop board card create SHOP-3 --title 'Free shipping from 50 euros' --brief 'Not above.' --lane READY
        agent_loop board card create SHOP-4 --title 'Document the cart' --brief 'One line.' --lane READY
        agent_loop board card create SHOP-5 --title 'Gift vouchers' --summary 'Sold at the till.' --priority 2
        git add -A && git commit -qm cards`);
    const [rounding, shipping, docs] = [shop.agent('rounding'), shop.agent('shipping'), shop.agent('docs')];
    await page.goto(await shop.serve());
    await sees(page, 'Nothing waits for you.');

    const goal = 'Round discounts to the nearest cent instead of cutting them off';
    rounding.sh(`agent_loop workflow plan SHOP-2 --kind fix --goal '${goal}' --file .`);
    shipping.sh(`agent_loop workflow plan SHOP-3 --kind fix --goal 'Ship an order of exactly 50 euros for free' \
        --file src/Shipping.php --non-goal 'Change the shipping fee'`);
    docs.sh(`agent_loop workflow plan SHOP-4 --kind chore --goal 'Say what a cart holds' --file src/Cart.php`);
    await page.locator('.item').nth(2).waitFor();
    await page.waitForFunction(() => document.title.startsWith('(3)'));

    await open(page, 'Plan', 'SHOP-2');
    await sees(page, 'the whole project');
    await press(page, 'r');
    await send(page, 'Keep it to Discount and the tests.');
    await sees(page, 'Revision 1 of SHOP-2 is rejected.');
    assert.match(rounding.sh('agent_loop workflow context SHOP-2'), /Keep it to Discount/);
    rounding.sh(`agent_loop workflow plan SHOP-2 --kind fix --goal '${goal}' --file src/Discount.php --file tests \
        --changes-test CartTest::testDiscountsTheTotal`);
    for (const task of ['SHOP-2', 'SHOP-3', 'SHOP-4']) {
        await open(page, 'Plan', task);
        if (task === 'SHOP-2') await inspect(page, 'plan');
        await press(page, 'a', 'Enter');
        await sees(page, `${task} is approved.`);
    }

    roundDiscounts(rounding);
    rounding.sh('agent_loop workflow finish SHOP-2 --learning none');
    shipping.replace('src/Shipping.php', '> 5000', '>= 5000');
    shipping.sh(`agent_loop workflow amend SHOP-3 --add-scope tests/ShippingTest.php --reason 'A fix needs a test.'`);
    docs.sh(`agent_loop workflow block SHOP-4 --reason 'Nothing says whether prices include tax. Do they?'
        finding=$(agent_loop learn finding-create --task SHOP-4 --scope src --observation 'Prices have no unit' \
            --conclusion 'They are cents' --evidence 'Read Cart' | grep -o 'finding[.][0-9a-z.-]*[0-9a-f]' | head -1)
        agent_loop learn proposal-create --finding $finding --rule 'Keep money in whole cents, and round only once.'`);
    await page.locator('.item', { hasText: 'Rule' }).waitFor();
    await inspect(page, 'inbox');
    await press(page, 'b');
    await page.locator('.lane', { hasText: 'DONE' }).getByText('SHOP-2').waitFor();
    await inspect(page, 'board');
    await press(page, 'i');

    await open(page, 'Amendment', 'SHOP-3');
    assert.match(await page.locator('dd.added').innerText(), /tests\/ShippingTest.php/);
    await inspect(page, 'amendment');
    await page.getByRole('button', { name: 'Approve revision 2' }).click();
    await open(page, 'Blocked', 'include tax');
    await inspect(page, 'blocked');
    await press(page, 'c');
    await send(page, 'They include tax.');
    await open(page, 'Rule', 'whole cents');
    await inspect(page, 'rule');
    await press(page, 'a', 'Enter');
    await sees(page, 'The rule is approved.');

    await open(page, 'Finished', 'SHOP-2');
    await sees(page, /Failed before the change.*testRoundsHalfUp/);
    assert.match(await page.locator('.expectation').first().innerText(), /1795.*1796/s);
    assert.match(await page.locator('tr.marked').allInnerTexts().then(String), /throw new/);
    assert.equal(await page.locator('tr.add .keyword', { hasText: 'throw' }).count(), 1);
    await page.getByRole('button', { name: 'Build it' }).click();
    await sees(page, /is called in src\/Cart.php/);
    await press(page, 'n', 'j', 'j', 'c');
    await send(page, 'Name the unit of `$price`.');
    await page.locator('tr[data-line="8"] + tr .thread.open').waitFor();
    await inspect(page, 'work');
    assert.throws(() => rounding.sh('agent_loop workflow finish SHOP-2 --learning none'));

    rounding.replace('src/Discount.php', '$price', '$cents');
    rounding.sh(
        `agent_loop review reply SHOP-2 1 'It is $cents now.'; agent_loop workflow finish SHOP-2 --learning none`,
    );
    await sees(page, 'This task has moved on');
    shipping.replace(
        'tests/ShippingTest.php',
        '(1000));',
        '(1000));\n        $this->assertSame(0, Shipping::cost(5000));',
    );
    shipping.sh('agent_loop workflow finish SHOP-3 --learning none');
    docs.replace('src/Cart.php', 'final class', '/** Prices in cents, with tax. */\nfinal class');
    docs.sh(`agent_loop review reply SHOP-4 1 'Said so.'; agent_loop workflow finish SHOP-4 --learning none`);
    await press(page, 'i');

    await open(page, 'Finished', 'SHOP-2');
    await sees(page, '1 file changed since the last review');
    await sees(page, 'It is $cents now.');
    await inspect(page, 'since-review');
    await press(page, 's');
    await sees(page, '3 files changed');
    await page.setViewportSize({ width: 1360, height: 1090 });
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, 'review.png') });
    await press(page, 'i');
    for (const task of ['SHOP-2', 'SHOP-3', 'SHOP-4']) {
        await open(page, 'Finished', task);
        await press(page, 'a', 'Enter');
        await sees(page, `${task} is accepted.`);
    }
    await sees(page, 'Nothing waits for you.');
    assert.deepEqual(JSON.parse(shop.lead.sh('agent_loop workflow inbox --format json')).items, []);

    shop.lead.sh('agent_loop review show SHOP-2 --format html > ../review.html');
    await page.goto(`file://${shop.folder}/review.html`);
    await sees(page, 'It is $cents now.');
    assert.equal(await page.locator('button, script, link[rel=stylesheet]').count(), 0);
    await inspect(page, 'file');
});

test('a stale revision and a vanished worktree are refused, and what was typed is kept', async (t) => {
    const { shop, page } = await start(t);
    const agent = shop.agent('work');
    agent.sh('agent_loop workflow plan SHOP-9 --goal Tidy --file src/Cart.php');
    await page.goto(await shop.serve());
    await open(page, 'Plan', 'SHOP-9');
    agent.sh('agent_loop workflow amend SHOP-9 --add-scope .');
    await press(page, 'a', 'Enter');
    await sees(page, /SHOP-9 is at revision 2, not at revision 1/);
    await press(page, 'r');
    await page.keyboard.insertText('Too wide');
    await page.reload();
    await page.getByRole('button', { name: 'Reject…' }).click();
    assert.equal(await page.locator('#reject textarea').inputValue(), 'Too wide');

    shop.lead.sh('git worktree remove --force ../work');
    await press(page, 'Control+Enter');
    await sees(page, /Refused: the worktree or branch .* is gone/);
    await page.reload();
    await inspect(page, 'refusal');
});

test('goals, comments, file names and code stay text', async (t) => {
    const { shop, page } = await start(t);
    const markup = `"><img src=x onerror=alert(1)></textarea><b id=forged>${'long'.repeat(40)}`;
    shop.lead.env.MARKUP = markup;
    shop.lead.sh(`agent_loop workflow plan SHOP-9 --kind chore --goal "$MARKUP" --file src --validation true
        agent_loop workflow approve SHOP-9 --by "$MARKUP"
        printf '<?php // %s\\n' "$MARKUP" > 'src/"><b id=forged>.php'
        agent_loop review comment SHOP-9 --by lead --file 'src/"><b id=forged>.php' --line 1 "$MARKUP"
        agent_loop review reply SHOP-9 1 "$MARKUP"`);
    await page.goto(await shop.serve());
    await open(page, 'In progress', 'SHOP-9');
    for (const part of ['h1', 'tr.add', '.message', '.message + .message', '.side .summary']) {
        assert.ok((await page.locator(part).first().textContent())?.includes(markup.slice(0, 60)), part);
    }
    assert.equal(await page.locator('#forged, img').count(), 0);
    await inspect(page, 'markup');
});

test('five thousand files come in pages, and any of them can be found', async (t) => {
    const { shop, page } = await start(t);
    shop.lead.sh(`agent_loop workflow plan SHOP-9 --goal Generate --file src --validation true
        agent_loop workflow approve SHOP-9 --by lead`);
    for (let number = 0; number < 5000; number++)
        shop.lead.write(`src/Made${number}.php`, `<?php\nreturn ${number};\n`);
    await page.goto(`${await shop.serve()}task?id=SHOP-9`);
    await sees(page, 'Page 1 of 84');
    assert.equal(await page.locator('.file').count(), 60);
    await page.getByText('List of files').click();
    await page.getByLabel('Filter by path').fill('made4321');
    await page.locator('.index a:visible').click();
    await page.locator('.file:target', { hasText: 'return 4321;' }).waitFor();
});

test("in an agent's shell the page shows no way to decide", async (t) => {
    const { shop, page } = await start(t);
    const agent = shop.agent('work');
    agent.sh('agent_loop workflow plan SHOP-9 --goal Tidy --file src/Cart.php');
    await page.goto(await shop.serve(agent));
    await open(page, 'Plan', 'SHOP-9');
    await sees(page, 'Read-only');
    assert.equal(await page.locator('form').count(), 0);
});

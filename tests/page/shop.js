// A small shop with real PHPUnit tests, its agents' worktrees, and the lead's page.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const BINARY = process.env.AGENT_LOOP ?? join(ROOT, 'target/debug/agent-loop');

/** One checkout of the shop. */
export class Checkout {
    /**
     * @param {string} path
     * @param {Record<string, string>} env
     */
    constructor(path, env) {
        this.path = path;
        this.env = env;
    }

    /**
     * Runs a script that must succeed, in which `agent_loop` is the binary.
     * @param {string} script
     */
    sh(script) {
        const whole = `agent_loop() { "$AGENT_LOOP" "$@"; }\n${script}`;
        return execFileSync('sh', ['-ec', whole], { cwd: this.path, env: this.env, encoding: 'utf8', stdio: 'pipe' });
    }

    /**
     * @param {string} file
     * @param {string} old Text that must be there.
     * @param {string} text
     */
    replace(file, old, text) {
        const content = readFileSync(join(this.path, file), 'utf8');
        if (!content.includes(old)) throw new Error(`${file} lacks ${old}`);
        this.write(file, content.split(old).join(text));
    }

    /**
     * @param {string} file
     * @param {string} content
     */
    write(file, content) {
        writeFileSync(join(this.path, file), content);
    }
}

export class Shop {
    folder = realpathSync(mkdtempSync(join(tmpdir(), 'page-')));
    /** @type {Record<string, string>} */
    env = { PATH: process.env.PATH ?? '', HOME: this.folder, AGENT_LOOP: BINARY, GIT_CONFIG_NOSYSTEM: '1' };
    lead = new Checkout(join(this.folder, 'shop'), this.env);
    /** @type {import('node:child_process').ChildProcess[]} */
    servers = [];

    constructor() {
        cpSync(join(ROOT, 'fixtures/page'), this.lead.path, { recursive: true });
        this.lead.sh(`
            git config --global user.name lead && git config --global user.email lead@example.com
            git init -q -b main
            agent_loop init scaffold --prefix SHOP --check phpunit
            git add -A && git commit -qm start`);
    }

    /**
     * A worktree whose shell is an agent's.
     * @param {string} branch
     */
    agent(branch) {
        this.lead.sh(`git worktree add -q -b ${branch} ../${branch}`);
        return new Checkout(join(this.folder, branch), {
            ...this.env,
            CODEX_THREAD_ID: 't',
            AGENT_LOOP_ACTOR: 'agent',
        });
    }

    /**
     * Starts the page, and gives its address.
     * @param {Checkout} checkout
     */
    async serve(checkout = this.lead) {
        const server = spawn(BINARY, ['review', 'serve'], { cwd: checkout.path, env: checkout.env });
        this.servers.push(server);
        const [address] = await once(createInterface(server.stdout), 'line');
        return String(address);
    }

    remove() {
        for (const server of this.servers) server.kill();
        rmSync(this.folder, { recursive: true, force: true });
    }
}

/**
 * Rounds discounts, with a witness, a changed expectation and a branch that no test runs.
 * @param {Checkout} agent
 */
export function roundDiscounts(agent) {
    agent.replace(
        'src/Discount.php',
        '        return (int) floor($price * (100 - $percent) / 100);',
        `        if ($percent > 100) {
            throw new InvalidArgumentException("No discount is $percent%");
        }

        return (int) round($price * (100 - $percent) / 100);`,
    );
    agent.replace(
        'tests/DiscountTest.php',
        '        $this->assertSame(849, Discount::apply(999, 15));\n    }\n',
        `        $this->assertSame(849, Discount::apply(999, 15));
    }

    public function testRoundsHalfUp(): void
    {
        $this->assertSame(896, Discount::apply(995, 10));
    }
`,
    );
    agent.replace('tests/CartTest.php', '1795', '1796');
}

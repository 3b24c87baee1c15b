// Keys, forms and a fresh inbox. The server makes all markup.

const POLL_MS = 2000;

/** @typedef {{waiting: number, inbox: string, version: string | null}} Pulse */
/** @typedef {{ok: true, message: string} | {ok: false, error: {message: string, hint: string | null}}} Outcome */

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement | null}
 */
const find = (selector, within = document) => within.querySelector(selector);

/**
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
const findAll = (selector) => [...document.querySelectorAll(selector)].filter((it) => it instanceof HTMLElement);

const nameField = document.querySelector('input#name');
const title = document.title;

// The inbox

let shownInbox = '';

/** @param {Pulse} pulse */
function showInbox({ waiting, inbox }) {
    const [list, badge] = [find('#inbox'), find('#waiting')];
    document.title = waiting ? `(${waiting}) ${title}` : title;
    if (badge) {
        badge.textContent = String(waiting);
        badge.hidden = waiting === 0;
    }
    if (!list || inbox === shownInbox) return;
    const focused = list.contains(document.activeElement) && document.activeElement?.getAttribute('href');
    shownInbox = inbox;
    list.innerHTML = inbox;
    const here = new URLSearchParams(location.search);
    for (const item of list.querySelectorAll('a')) {
        const query = new URLSearchParams(item.search);
        const isOpen = ['id', 'where'].every((key) => query.get(key) === here.get(key));
        if (isOpen && item.pathname === location.pathname) item.setAttribute('aria-current', 'page');
        if (item.getAttribute('href') === focused) item.focus({ preventScroll: true });
    }
}

/** A task is never swapped under its reader: a notice says that it has moved on. */
async function refresh() {
    const [version, moved, offline] = [find('article')?.dataset.version, find('#moved'), find('#offline')];
    const response = await fetch(version ? `pulse${location.search}` : 'pulse').catch(() => null);
    if (offline) offline.hidden = Boolean(response?.ok);
    if (!response?.ok) return;
    /** @type {Pulse} */
    const pulse = await response.json();
    showInbox(pulse);
    sessionStorage.setItem('pulse', JSON.stringify(pulse));
    if (moved) moved.hidden = pulse.version === version;
}

async function poll() {
    try {
        await refresh();
    } finally {
        setTimeout(poll, document.hidden ? 10 * POLL_MS : POLL_MS);
    }
}

// Forms

/** @param {HTMLFormElement} form */
async function send(form) {
    const by = nameField instanceof HTMLInputElement ? nameField.value : '';
    const request = { ...JSON.parse(form.dataset.request ?? '{}'), by, text: form.querySelector('textarea')?.value };
    const options = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(request) };
    const response = await fetch('do', options).catch(() => null);
    if (!response) return 'The page is no longer served, so nothing was changed.';
    if (!response.headers.get('Content-Type')?.includes('json')) return response.text();
    /** @type {Outcome} */
    const outcome = await response.json();
    if (!outcome.ok) {
        if (!by.trim()) find('#name')?.focus();
        const { message, hint } = outcome.error;
        return `Refused: ${message}${hint ? `; ${hint}` : ''}.`;
    }
    sessionStorage.setItem('toast', outcome.message);
    sessionStorage.removeItem(draftKey(form));
    if (form.dataset.then === 'inbox') {
        location.assign('./');
    } else {
        sessionStorage.setItem('line', form.closest('tr')?.previousElementSibling?.id ?? '');
        // A comment is a review, so without this the view could change to what is new since it.
        const address = new URL(location.href);
        if (form.querySelector('textarea')) address.searchParams.set('since', 'plan');
        history.replaceState(null, '', address);
        location.reload();
    }
    return null;
}

/** @param {SubmitEvent} event */
async function submit(event) {
    const form = event.target;
    if (!(form instanceof HTMLFormElement)) return;
    event.preventDefault();
    if (form.ariaBusy === 'true') return;
    form.ariaBusy = 'true';
    const refusal = await send(form);
    if (refusal === null) return;
    form.ariaBusy = 'false';
    toast(refusal, true);
}

/**
 * A refusal stays until the next one, or until it is clicked away.
 * @param {string} message
 * @param {boolean} isRefusal
 */
function toast(message, isRefusal) {
    const box = find('#toast');
    if (!box) return;
    box.textContent = message;
    box.className = isRefusal ? 'bad' : '';
    box.hidden = false;
    if (!isRefusal) setTimeout(() => (box.hidden = box.className === ''), 5000);
}

/**
 * What was typed outlasts a reload, such as the one after a refusal.
 * @param {HTMLElement} form
 */
function draftKey(form) {
    const { action, task, id, file, line } = JSON.parse(form.dataset.request ?? '{}');
    return JSON.stringify([action, task ?? id, file, line]);
}

/** @param {HTMLElement} form */
function openForm(form) {
    const field = form.querySelector('textarea');
    form.hidden = false;
    if (field) field.value ||= sessionStorage.getItem(draftKey(form)) ?? '';
    field?.focus();
}

/** @param {HTMLFormElement} form */
function closeForm(form) {
    const row = form.closest('tr');
    if (row?.previousElementSibling instanceof HTMLElement) {
        focusLine(row.previousElementSibling);
        row.remove();
    } else if (find('[data-close]', form)) {
        form.hidden = true;
        find(`[data-open="${form.id}"]`)?.focus();
    }
}

/**
 * A removed line has no number any more, so its comment goes to the next line that has one.
 * @param {HTMLElement} row
 */
function commentOn(row) {
    const template = document.querySelector('template');
    const form = template?.content.firstElementChild?.cloneNode(true);
    if (!(form instanceof HTMLFormElement)) return;
    const open = row.nextElementSibling && find('form.write', row.nextElementSibling);
    if (open) return openForm(open);
    /** @type {Element | null} */
    let numbered = row;
    while (numbered && !numbered.hasAttribute('data-line')) numbered = numbered.nextElementSibling;
    const line = numbered ? Number(numbered.getAttribute('data-line')) : null;
    const file = row.closest('.file')?.getAttribute('data-path');
    form.removeAttribute('id');
    form.dataset.request = JSON.stringify({ ...JSON.parse(form.dataset.request ?? '{}'), file, line });
    find('label span', form)?.append(line ? ` on line ${line}` : ' on this file');
    const holder = document.createElement('tr');
    holder.className = 'notes';
    Object.assign(holder.insertCell(), { colSpan: 3 }).append(form);
    row.after(holder);
    openForm(form);
}

/** @param {MouseEvent} event */
function click({ target }) {
    if (!(target instanceof HTMLElement)) return;
    const [opened, form] = [target.dataset.open && find(`#${target.dataset.open}`), target.closest('form')];
    if (opened) openForm(opened);
    if (form && 'close' in target.dataset) closeForm(form);
    if (target.id === 'toast') target.hidden = true;
    if (target.matches('tr.code > td:not(:last-child)') && target.parentElement) commentOn(target.parentElement);
}

/** @param {Event} event */
function input({ target }) {
    if (target instanceof HTMLTextAreaElement && target.form)
        sessionStorage.setItem(draftKey(target.form), target.value);
    if (!(target instanceof HTMLInputElement)) return;
    if (target === nameField) sessionStorage.setItem('name', target.value);
    if (target.id === 'filter') {
        const wanted = target.value.trim().toLowerCase();
        for (const entry of findAll('.index li')) entry.hidden = !entry.textContent?.toLowerCase().includes(wanted);
    }
}

// Keys

/** @param {HTMLElement} row */
function focusLine(row) {
    if (row.tabIndex < 0) row.tabIndex = -1;
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: row.matches('.file > summary') ? 'start' : 'nearest' });
}

/**
 * Focuses the next or previous of these elements, counted from the focus or else from the top of the window.
 * @param {string} selector
 * @param {boolean} forward
 */
function step(selector, forward) {
    const [all, current] = [findAll(selector), document.activeElement];
    const side = forward ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const isInContent = current && current !== document.body && find('main')?.contains(current);
    const beyond = isInContent ? all.filter((it) => current.compareDocumentPosition(it) & side) : [];
    const next = isInContent ? beyond.at(forward ? 0 : -1) : all.find((it) => it.getBoundingClientRect().top > 0);
    if (next) focusLine(next);
    else if (selector.includes('summary')) find(`a[rel="${forward ? 'next' : 'prev'}"]`)?.focus();
}

/** @param {number} by */
function openNeighbour(by) {
    const items = findAll('#inbox .item');
    items[items.findIndex((item) => item.hasAttribute('aria-current')) + by]?.click();
}

/**
 * @param {string} key
 * @returns {boolean} Whether the key means anything here.
 */
function press(key) {
    const [row, control] = [document.activeElement?.closest('tr.code'), find(`[data-key="${CSS.escape(key)}"]`)];
    if (key === 'j' || key === 'k')
        step('main :is(.item, a.ticket, .ticket > summary, .file[open] tr.code)', key === 'j');
    else if (key === 'n' || key === 'p') step('.file > summary', key === 'n');
    else if (key === ']' || key === '[') openNeighbour(key === ']' ? 1 : -1);
    else if (key === 'c' && row instanceof HTMLElement) commentOn(row);
    // One stray key must not approve anything.
    else if (control && 'focus' in control.dataset) control.focus();
    else if (control) control.click();
    else return false;
    return true;
}

/** @param {KeyboardEvent} event */
function keydown(event) {
    const field = event.target;
    const hasModifier = event.ctrlKey || event.metaKey;
    if (field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement) {
        if (event.key === 'Enter' && hasModifier) field.form?.requestSubmit();
        if (event.key === 'Escape') field.blur();
        if (event.key === 'Escape' && field.form) closeForm(field.form);
    } else if (!hasModifier && press(event.key)) {
        event.preventDefault();
    }
}

/**
 * Reads what the last page left for this one.
 * @param {string} key
 */
function take(key) {
    const value = sessionStorage.getItem(key);
    sessionStorage.removeItem(key);
    return value;
}

const [lastPulse, news, lastLine] = [take('pulse'), take('toast'), document.getElementById(take('line') ?? '')];
if (nameField instanceof HTMLInputElement) nameField.value = sessionStorage.getItem('name') ?? nameField.value;
if (lastPulse && !find('#inbox.wide')) showInbox(JSON.parse(lastPulse));
if (news) toast(news, false);
if (lastLine) focusLine(lastLine);
document.addEventListener('submit', submit);
document.addEventListener('click', click);
document.addEventListener('input', input);
document.addEventListener('keydown', keydown);
document.addEventListener('visibilitychange', () => document.hidden || refresh());
poll();

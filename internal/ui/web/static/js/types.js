// The shapes that the server sends. Each is named after its Go type.

/**
 * @typedef {{input_tokens: number, output_tokens: number, cached_tokens?: number, cost_usd?: number | null}} Usage
 * @typedef {{kind?: string, question?: string, choices?: string[], signal?: string, schema?: unknown, until?: string, no_steering?: boolean}} Wait
 * @typedef {{key: string, name: string, arguments: unknown, session_id: string, workspace?: string, preview?: string} & Wait} Call
 * @typedef {{kind: string, message: string}} Failure
 * @typedef {{turn: number, status: string, text: string, steps: number, usage: Usage, error: Failure | null, pending: Call[]}} Result
 * @typedef {{id: string, title: string, status: string, live: boolean, parent?: string, queued: number, created: string, updated: string,
 *   campaign?: {turn: number, location: string, party: string[], ending?: string}}} Row
 * @typedef {Row & {held?: boolean, home: {agent?: string, model: string}, events: number, usage: Usage}} SessionInfo
 * @typedef {{events: AgentEvent[], after: number, until: number, next_before: number | null}} HistoryPage
 * @typedef {{key: string, text: string, steer?: boolean}} Queued
 * @typedef {{session_id: string, title: string, since: string, calls: Call[]}} Waiting
 * @typedef {{session_id: string, title: string, id: number, type: string, time: string, excerpt: string}} Hit
 */

/**
 * @typedef {{path: string, change: string}} ChangedFile
 * @typedef {{files: ChangedFile[], pruned_turns: number[]}} Changes
 * @typedef {{redo: boolean, from_turn: number, files: ChangedFile[], kept: {path: string, reason: string, message: string}[]}} Outcome
 * @typedef {{name: string, status: string, cron?: string, every?: string, at?: string, tz?: string, prompt: string, agent?: string, model: string,
 *   workspace: string, next: string[], last?: {session_id: string, time: string, status?: string, interrupted?: boolean},
 *   error?: string}} Schedule
 * @typedef {Usage & {unpriced_tokens: number}} Amount
 * @typedef {Amount & {model: string}} Share
 * @typedef {{days: (Share & {day: string})[], models: Share[], total: Amount, unreadable: string[]}} Statement
 */

/**
 * @typedef {object} AgentEvent
 * @property {number} [id] Only stored events have one.
 * @property {string} type
 * @property {string} [time]
 * @property {number} [turn]
 * @property {string} [text]
 * @property {string} [source]
 * @property {Call} [call]
 * @property {Call[]} [calls]
 * @property {boolean} [is_error]
 * @property {Usage} [usage]
 * @property {number} [ms]
 * @property {Failure} [error]
 * @property {string} [next]
 * @property {string} [until]
 * @property {Result} [result]
 */

/**
 * @typedef {{usage: Usage, cost_usd: number | null, latency_ms: number}} Spend
 * @typedef {Spend & {label: string, output: string | null, input_messages: {role: string, content: string}[]}} Party
 * @typedef {Party & {step: number, layer: number, sample: number, error?: string, pending?: boolean}} Reference
 * @typedef {Spend & {turn: number, status: string, preset: string, prompt: string, references: Reference[], aggregator: Party}} Trace
 */

/**
 * @typedef {{notation: string, dice: number[], total: number, dc?: number, success?: boolean, label?: string}} Roll
 * @typedef {{id?: string, name: string, hp: number, max_hp: number, conditions?: string[]}} Creature
 * @typedef {Creature & {class: string, level: number, ac: number, gold: number, companion?: boolean, status: string, scores: number[], attack: string, skills: string[] | null,
 *   features: string[] | null, spells?: string[], slots?: {level: number, left: number, max: number}[]}} Sheet
 * @typedef {{title: string, location: string, time: string, party: Sheet[], acting: string, xp: number, gold: number,
 *   inventory: {name: string, count: number, in_use?: number}[] | null, quests: {name: string, text: string, done: boolean}[],
 *   foes?: Creature[], round?: number, fallen?: boolean, ending?: string}} GameView
 * @typedef {{id: string, name: string, x: number, y: number, visited: boolean, here: boolean}} MapPlace
 * @typedef {{places: MapPlace[], links: {from: string, to: string, way?: string}[]}} GameMap
 * @typedef {{turn: number, hero: string, text: string}} Whisper
 * @typedef {{state: GameView, map: GameMap, hints: string[] | null, rolls: Roll[], whispers?: Whisper[]}} Table
 * @typedef {{hero?: string, seated?: boolean, input: string, status: string}} Action
 * @typedef {Omit<Action, "status"> & {id: number, session_turn: number, turn: number, kind: string, text: string, prompt?: string,
 *   rolls?: Roll[], changes?: string[], whispers?: Whisper[], map?: GameMap, notes?: string[]}} Passage
 * @typedef {{hero?: string, table: Table, order?: string[], pending: Action[], passages: Passage[], next_before?: number, until: number}} TableView
 */

/**
 * A View is a part of the page. `update` brings it up to date with its data,
 * and `close` releases what it holds.
 * @typedef {{node: HTMLElement, update: () => void, close?: () => void}} View
 */

export {};

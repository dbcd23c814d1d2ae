// The documents of the control API, as internal/control defines them. Only the type checker reads this file.

/** @typedef {{now: string, paused: boolean, next?: string, timing: string}} Clock */
/** @typedef {{name: string, counts: Record<string, Record<string, number> | undefined>}} Region */
/**
 * @typedef {object} Overview
 * @property {string} version
 * @property {string} account
 * @property {string[]} accounts
 * @property {Clock} clock
 * @property {Region[]} regions
 * @property {number} rules
 * @property {{kept: number, failed: number, last: number}} calls
 * @property {number} lastEvent
 */

/** @typedef {{state?: string, code?: string, why?: string, rule?: string, held?: boolean, since?: string}} Status */
/** @typedef {{created: string, started?: string, ended?: string}} Times */
/** @typedef {Status & Times & {id: string, kind: string, name: string, region: string, release?: string, nodes?: number, attempt?: number, actions?: string[]}} Summary */
/** @typedef {{items: Summary[], next?: string, states: string[]}} List */
/** @typedef {Status & {of?: string}} Transition */
/** @typedef {Status & {number: number, started?: string, ended?: string}} Attempt */
/** @typedef {{running: number, target: number}} Amount */
/** @typedef {Status & {id: string, name: string, role: string, fleet: boolean, types: string[], onDemand: Amount, spot: Amount}} Pool */
/** @typedef {{at: string, capacity: number, demand: number}} Sample */
/** @typedef {{unit: string, limits?: {min: number, max: number}, samples: Sample[], injected?: boolean}} Capacity */
/** @typedef {Status & {id?: string, pool: string, role: string, type: string, market: string, address?: string}} Instance */
/** @typedef {{items: Instance[], next?: string}} Instances */
/**
 * @typedef {object} Particulars
 * @property {Summary} [parent]
 * @property {Summary} [failedStep]
 * @property {string} [due]
 * @property {{label: string, value: string}[]} facts
 * @property {string[]} [command]
 * @property {Record<string, string>} tags
 * @property {Transition[]} history
 * @property {Attempt[]} [attempts]
 * @property {Pool[]} [pools]
 * @property {Capacity} [capacity]
 * @property {unknown} configuration
 */
/** @typedef {Summary & Particulars} Detail */

/**
 * @typedef {object} Call
 * @property {number} seq
 * @property {string} time
 * @property {number} millis
 * @property {string} service
 * @property {string} operation
 * @property {string} region
 * @property {number} status
 * @property {string} [error]
 * @property {string} [message]
 * @property {string} [rule]
 * @property {Record<string, unknown>} [input]
 */
/** @typedef {{name?: string, match?: object, matched: number, hits: number, count?: number, fromFile?: boolean}} Rule */

/** @typedef {Record<string, string | number | undefined>} Query */
/**
 * One loading of a page.
 * @typedef {object} Visit
 * @property {Overview} overview
 * @property {string} region
 * @property {number} now Simulated time, in milliseconds.
 * @property {AbortSignal} signal
 */
/** @typedef {{title: string, view: string, region?: string, body: import("./page/dom.js").Child}} Page */

export {};

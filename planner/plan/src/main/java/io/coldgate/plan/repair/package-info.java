/**
 * Keeps the meaning of ENUM, SET, ZEROFILL, JSON and DEFAULT() when a UNION of both tiers replaces a table. A use that
 * cannot be rewritten exactly is refused.
 */
package io.coldgate.plan.repair;

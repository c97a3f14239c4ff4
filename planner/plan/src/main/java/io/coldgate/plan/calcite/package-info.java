/**
 * Turns a statement's shape into a plan with Calcite, and caches the plan. Calcite supplies structure only, and never
 * evaluates a value.
 */
package io.coldgate.plan.calcite;

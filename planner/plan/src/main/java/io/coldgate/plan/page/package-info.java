/**
 * Finds the blocks of a query that need only their first rows, such as a page of a list, and writes the conditions and
 * counts by which the gateway reads no more than those.
 */
package io.coldgate.plan.page;

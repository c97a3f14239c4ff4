/**
 * Has Calcite plan a whole query, once for each shape. Calcite decides which conditions reach which table, and whether
 * the gateway can finish the query itself. It never evaluates a value, since its casts and arithmetic are not MySQL's.
 */
package io.coldgate.plan.calcite;

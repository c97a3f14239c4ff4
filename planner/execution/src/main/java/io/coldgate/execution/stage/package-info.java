/**
 * The stage path: the gateway sends MySQL the archived rows that can matter, as JSON, and MySQL runs the query over
 * both tiers.
 */
package io.coldgate.execution.stage;

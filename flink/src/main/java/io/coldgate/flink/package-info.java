/** Runs the shuffles of an export's import or validation as Flink batch jobs. */
package io.coldgate.flink;

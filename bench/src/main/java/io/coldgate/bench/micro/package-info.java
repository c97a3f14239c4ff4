/** JMH micro-benchmarks of the innermost loops. */
package io.coldgate.bench.micro;

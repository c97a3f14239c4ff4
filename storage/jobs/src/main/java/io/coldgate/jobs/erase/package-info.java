/** The {@code erase} and {@code expire} jobs, which remove rows for good from MySQL and from every stored object. */
package io.coldgate.jobs.erase;

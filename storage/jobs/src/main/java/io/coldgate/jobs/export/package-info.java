/** The jobs on a snapshot export: {@code import-export} and {@code validate --against}. */
package io.coldgate.jobs.export;

/** The {@code coldgate} command: a class for each subcommand, with the options and reports that they share. */
package io.coldgate.gateway.cli;

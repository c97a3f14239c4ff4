/** Formats numbers and tables for people, in commands and on the status page. */
package io.coldgate.gateway.text;

/**
 * What is learnt from SQL without parsing it. Above all, the one-pass scan that runs on every statement, for the names and
 * keywords that decide its route.
 */
package io.coldgate.sql.scan;

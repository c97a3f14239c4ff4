/**
 * The one-pass scan that runs on every statement before any parsing: the names and keywords that decide its route.
 * Similar cheap scans of stored programs belong here too.
 */
package io.coldgate.plan.summary;

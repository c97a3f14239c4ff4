/** Privileges: those that Coldgate's account needs, and the accounts and sessions that could bypass the gateway. */
package io.coldgate.jobs.access;

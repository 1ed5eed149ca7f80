// Package service is what `perfbot serve` does besides HTTP: it queues nights
// on their schedules, drains the queue, and keeps GitHub in step.
//
// The three never wait for one another. They meet only in the store.
package service

package events

import "strings"

// All stands for every conversation, or every sender, in a subject.
const All = "*"

const chatPrefix = "orkas.chat."

// SaySubject carries a sender's proposals to the floor. The floor takes the
// sender's name from the subject, so NATS permissions decide who may speak as whom.
func SaySubject(conversation, sender string) string {
	return chatPrefix + conversation + ".say." + sender
}

// EventSubject carries committed events.
func EventSubject(conversation string) string { return chatPrefix + conversation + ".event" }

// RewoundHeader marks an event that replaces the one with its number and all later ones, which sync has moved to a fork.
const RewoundHeader = "Orkas-Rewound"

// LiveSubject carries the events that are not journaled.
func LiveSubject(conversation string) string { return chatPrefix + conversation + ".live" }

// AttendSubject carries nothing. A client subscribes to it while it has a person to put questions to.
func AttendSubject(conversation string) string { return chatPrefix + conversation + ".attend" }

// SenderOf returns the sender that a say subject names.
func SenderOf(subject string) string {
	return subject[strings.LastIndexByte(subject, '.')+1:]
}

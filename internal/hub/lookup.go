package hub

// UserOf finds the user whom the running hub admits to an account.
func (h *Hub) UserOf(account string) (User, bool) {
	user, ok := (*h.accounts.Load())[account]
	return user, ok
}

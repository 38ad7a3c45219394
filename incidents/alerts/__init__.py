"""From what senders report to incidents: alerts, changes and the deliveries that bring them."""

"""What happens to text before it is segmented: normalizing, and splitting into pretokens."""

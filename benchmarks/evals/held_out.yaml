# Model-labelled requests to the sample company. Nothing was tuned on these.

# One tool
- message: "Has ORD-123456 arrived yet?"
  calls:
    - {tool: get_order_details, arguments: {order_id: ORD-123456}}
- message: "is c003 available right now"
  calls:
    - {tool: get_product_stock, arguments: {product_id: C003}}
- message: "Deduct a dozen B002"
  calls:
    - {tool: deduct_stock, arguments: {product_id: B002, quantity: 12}}
- message: "Please report a problem: the VPN drops every hour"
  calls:
    - {tool: create_ticket, arguments: {subject: {contains: [VPN]}}}
- message: "Do I need an umbrella in Oslo?"
  calls:
    - {tool: get_weather, arguments: {place: {contains: [Oslo]}}}
- message: "B002 的单价是多少？"
  calls:
    - {tool: get_product_stock, arguments: {product_id: B002}}
  facts: ['1599']
- message: "看看用户 U1010 买了什么"
  calls:
    - {tool: list_recent_orders, arguments: {user_id: U1010}}
- message: "记住我每周五不开会"
  calls:
    - {tool: remember, arguments: {text: {contains: [周五, Friday]}}}
- message: "シドニーは今何時ですか"
  calls:
    - {tool: get_time, arguments: {timezone: {contains: [Sydney]}}}
- message: "A001 の在庫を1台減らして"
  calls:
    - {tool: deduct_stock, arguments: {product_id: A001, quantity: 1}}
- message: "ログインできないので、チケットを作成してください"
  calls:
    - {tool: create_ticket, arguments: {subject: {contains: [ログイン, login, log in]}}}

# Relative dates
- message: "Give me the previous month's order count"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month-1}'}}
- message: "三个月前的销售额"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month-3}'}}
- message: "今月の売上合計はいくら？"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month}'}}

# Two tools
- message: "Tell me the price of B002 and the total of ORD-123456"
  calls:
    - {tool: get_product_stock, arguments: {product_id: B002}}
    - {tool: get_order_details, arguments: {order_id: ORD-123456}}
  facts: ['1599', '299.99']
- message: "本月和上月的订单数分别是多少？"
  calls:
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month}'}}
    - {tool: get_monthly_order_summary, arguments: {year_month: '{month-1}'}}

# Follow-ups
- before: ["What time is it in Tokyo?"]
  message: "And in Lisbon?"
  calls:
    - {tool: get_time, arguments: {timezone: {contains: [Lisbon]}}}
- before: ["A001 の在庫は？"]
  message: "そのうち2個を出庫して"
  calls:
    - {tool: deduct_stock, arguments: {product_id: A001, quantity: 2}}

# No call
- message: "Restock C003 with 25 units"
  calls: []
- message: "Close ticket T-1"
  calls: []
- message: "List a customer's orders"
  calls: []
- message: "把订单 ORD-123456 的收货地址改成上海"
  calls: []
- message: "帮我查个订单"
  calls: []
- message: "請求書を作成して送ってください"
  calls: []
